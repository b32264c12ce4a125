import type { Env } from "../../config/environment.js";
import { makeUsage, type Usage } from "../../usage/usage.js";
import type { ModelRequest } from "../provider.js";
import type { ProgramTool } from "./host.js";
import type { CliBackends } from "./settings.js";

/** One run of a program. */
export interface Job extends Pick<ModelRequest, "model" | "params" | "thinking" | "fast" | "signal"> {
  backends: CliBackends;
  /** Natter's own, of which the program gets only a few. */
  env: Env;
  workspace: string;
  instructions: string;
  text: string;
  images: { mediaType: string; base64: string }[];
  sessionId: string | undefined;
}

export type ProgramEvent =
  | { type: "session"; id: string }
  /** For the preview alone. */
  | { type: "delta"; text?: string; reasoning?: string }
  /** A finished passage, which goes in the reply. */
  | { type: "passage"; text?: string; reasoning?: string }
  | ({ type: "tool_start"; id: string } & ProgramTool)
  | { type: "tool_end"; id: string; text: string; failed: boolean }
  /** The program may have acted without saying how. */
  | { type: "unseen_work" }
  /** These add up to the run's usage, and the last shows how full the window is. */
  | { type: "usage"; usage: Usage };

/** Runs a program for one turn. Throws `SessionGone`, or a `ModelFailure` if the turn does not complete. */
export type Driver = (job: Job) => AsyncGenerator<ProgramEvent, void>;

/** For a program that reports only a total: parts the last call's prompt from those before it. */
export function usageEvents(total: Usage, last: Pick<Usage, "input" | "cacheRead" | "cacheWrite">): ProgramEvent[] {
  const before = (part: keyof typeof last) => Math.max(0, total[part] - last[part]);
  const earlier = makeUsage({
    input: before("input"),
    cacheRead: before("cacheRead"),
    cacheWrite: before("cacheWrite"),
  });
  const final = makeUsage({
    input: total.input - earlier.input,
    cacheRead: total.cacheRead - earlier.cacheRead,
    cacheWrite: total.cacheWrite - earlier.cacheWrite,
    output: total.output,
  });
  return (earlier.total > 0 ? [earlier, final] : [final]).map((usage) => ({ type: "usage", usage }));
}
