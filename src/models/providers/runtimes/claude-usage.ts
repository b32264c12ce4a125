import { z } from "zod";
import { type CallUsage, makeUsage } from "../../../core/provider/usage.js";
import { type ProgramEvent, tokens } from "./driver.js";

export const claudeUsage = z
  .object({
    input_tokens: tokens,
    output_tokens: tokens,
    cache_read_input_tokens: tokens,
    cache_creation_input_tokens: tokens,
    cache_creation: z.object({ ephemeral_1h_input_tokens: tokens }).nullish(),
  })
  .transform(
    (counts): CallUsage => ({
      ...makeUsage({
        input: counts.input_tokens,
        output: counts.output_tokens,
        cacheRead: counts.cache_read_input_tokens,
        cacheWrite: counts.cache_creation_input_tokens,
      }),
      cacheWrite1h: counts.cache_creation?.ephemeral_1h_input_tokens || undefined,
    }),
  );

type Part = "input" | "output" | "cacheRead" | "cacheWrite" | "cacheWrite1h";

function usageOf(count: (part: Part) => number): CallUsage {
  const usage = makeUsage({
    input: count("input"),
    output: count("output"),
    cacheRead: count("cacheRead"),
    cacheWrite: count("cacheWrite"),
  });
  return { ...usage, cacheWrite1h: count("cacheWrite1h") || undefined };
}

/** Counts each call as it ends. Claude Code's own total leaves out sub-agents, and never comes if it is stopped. */
export class ClaudeMeter {
  readonly #ownCalls: CallUsage[] = [];
  readonly #subAgentMessageIds = new Set<string>();
  #opening: CallUsage | undefined;

  openCall(opening: CallUsage): void {
    this.#opening = opening;
  }

  /** The closing counts are totals, but may leave out what has not changed since the opening ones. */
  closeCall(closing: CallUsage): ProgramEvent {
    const usage = usageOf((part) => closing[part] || this.#opening?.[part] || 0);
    this.#ownCalls.push(usage);
    return { type: "usage", usage };
  }

  /** A message comes again with each of its blocks. It has only the opening counts, so its output is too low. */
  subAgentCall(messageId: string, usage: CallUsage): ProgramEvent[] {
    if (this.#subAgentMessageIds.has(messageId)) return [];
    this.#subAgentMessageIds.add(messageId);
    return [{ type: "side_usage", usage }];
  }

  /** What the total has beyond the calls that were streamed. */
  remainderOf(total: CallUsage): ProgramEvent[] {
    const counted = (part: Part) => this.#ownCalls.reduce((sum, call) => sum + (call[part] ?? 0), 0);
    const usage = usageOf((part) => Math.max(0, (total[part] ?? 0) - counted(part)));
    return usage.total > 0 ? [{ type: this.#ownCalls.length > 0 ? "side_usage" : "usage", usage }] : [];
  }
}
