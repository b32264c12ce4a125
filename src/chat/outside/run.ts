import { isOfServer } from "../../agent/mcp/names.js";
import { NatterError } from "../../base/errors.js";
import { en } from "../../base/texts/en.js";
import { oneOf } from "../../core/config/faults.js";
import { hasCost, hasCounts, NANO_PER_USD, spendOf } from "../../core/provider/usage.js";
import { joinThread } from "../../state/intake/marks.js";
import { type Destination, RUN } from "../../state/sessions/policy.js";
import type { TurnResult } from "../../state/sessions/results.js";
import { isBlank } from "../directives/scan.js";
import { answerFor } from "../results.js";
import type { Parts } from "../services.js";
import { type Submitted, submit } from "../submit.js";
import { checkLength, type Order, type OutsideParts, placeOrder, refuse } from "./order.js";
import type { RunOptions, RunResult } from "./types.js";

interface RunOrder extends Order, Pick<RunOptions, "tools"> {
  prompt: string;
  /** Defaults to the caller. */
  result?: Destination;
}

/** Stores a turn that nobody in the chat asked for. */
export async function submitRun(parts: OutsideParts, order: RunOrder): Promise<Submitted> {
  const { session, id, guards, changes, entry } = await placeOrder(parts, "run", order);
  const { prompt, tools, result = { to: "caller", id } } = order;
  const run = entry(prompt, { ...RUN, extraTools: tools, result });
  const joined = joinThread(session, run.replyTo.conversation, [run]);
  return submit(parts, { session, entries: [run], guards, changes: [...changes, ...joined] });
}

/** Stores a run, and waits for whichever process runs it. A repeat gets the result of the first. */
export async function runPrompt(parts: OutsideParts, order: RunOrder, signal: AbortSignal): Promise<RunResult> {
  if (isBlank(order.prompt)) refuse("The prompt is empty.");
  checkLength(order.prompt);
  const [fault] = (order.tools ?? []).flatMap((name) => toolFault(parts, name) ?? []);
  if (fault) refuse(`tools: ${fault}`);
  signal.throwIfAborted();

  const result = await (await submitRun(parts, order)).follow(signal);
  if (result) return summaryOf(result);
  signal.throwIfAborted();
  throw new NatterError("This run has been made, and its result is no longer kept.", { code: "result_gone" });
}

/** Why a run cannot be given this tool, if it cannot. */
export function toolFault({ config, registry }: Pick<Parts, "config" | "registry">, name: string): string | undefined {
  if (name === "exec" || registry.tools.some((tool) => tool.name === name && tool.elevated)) {
    return `a run never has "${name}", which is only for an owner's direct chat.`;
  }
  const names = registry.tools.map((tool) => tool.name);
  return isOfServer(name, config.mcp) ? undefined : oneOf("tool", names)(name, [])[0]?.message;
}

/** A turn's result as programs and scripts are given it. With none, the turn was stopped. */
export function summaryOf(result: TurnResult | undefined): RunResult {
  const { kind = "stopped", texts = [], model, spend = spendOf([]) } = result ?? {};
  const { input, output, cacheRead, cacheWrite, total } = spend;
  const reason = result?.kind === "failed" ? en.failure[result.reason] : "Stopped before the turn ended.";

  return {
    ok: kind === "answered",
    text: answerFor(undefined, texts),
    model,
    usage: hasCounts(spend) ? { input, output, cacheRead, cacheWrite, total } : undefined,
    costUsd: hasCost(spend) ? spend.nanoUsd / NANO_PER_USD : undefined,
    error: kind === "answered" ? undefined : reason,
  };
}
