import { type Logger, logFault } from "../../../base/logging/logger.js";
import { ModelFailure } from "../../../core/provider/failure.js";
import { ProgramInterrupted } from "../../../models/providers/runtimes/failure.js";
import type { Failure } from "../../../state/sessions/results.js";
import { OverBudget } from "../../budgets/refusal.js";

/** Why a turn's signal aborts when it has run too long. */
export class OutOfTime extends Error {}

/** Logs an error that nothing else has accounted for. */
export function failureOf(error: unknown, log: Logger): Failure {
  if (error instanceof OutOfTime) return "time_limit";
  if (error instanceof ModelFailure) return error.kind;
  if (error instanceof OverBudget) return error.reason;
  logFault(log, error, "running a turn");
  return error instanceof ProgramInterrupted ? "program_broke_off" : "internal";
}
