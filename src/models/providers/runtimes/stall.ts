import { SECOND_MS } from "../../../base/time.js";
import { ModelFailure } from "../../../core/provider/failure.js";
import type { ModelRequest } from "../../../core/provider/provider.js";
import { MAX_EMPTY_IN_A_ROW } from "../silence.js";
import type { Driver, ProgramEvent, ProgramRun } from "./driver.js";

/**
 * Runs a program, and ends it if it streams nothing but empty deltas for as long as a server may be silent.
 * The run fails from within, unlike a server's call, so that a program that has acted is still never run again.
 */
export async function* runUnlessStalled(
  driver: Driver,
  run: ProgramRun,
  onDelta: ModelRequest["onDelta"],
): AsyncGenerator<ProgramEvent, void> {
  const { silenceLimitMs, thinkingLimitMs } = run.model.endpoint;
  const stalled = new AbortController();
  const runningTools = new Set<string>();
  let emptyInARow = 0;
  let timer: NodeJS.Timeout | undefined;

  const giveUpAfter = (limitMs: number) => {
    const failure = new ModelFailure("program_failed", `only empty deltas arrived for ${limitMs / SECOND_MS} s`);
    return setTimeout(() => stalled.abort(failure), limitMs);
  };

  try {
    for await (const event of driver({ ...run, signal: AbortSignal.any([run.signal, stalled.signal]) })) {
      if (event.type === "tool_start") runningTools.add(event.id);
      if (event.type === "tool_end") runningTools.delete(event.id);
      if (!isEmptyDelta(event)) {
        emptyInARow = 0;
        clearTimeout(timer);
        timer = undefined;
        yield event;
      } else if (runningTools.size === 0) {
        const isThinking = event.reasoning === "";
        emptyInARow += 1;
        if (emptyInARow > MAX_EMPTY_IN_A_ROW) timer ??= giveUpAfter(isThinking ? thinkingLimitMs : silenceLimitMs);
        onDelta({ isThinking });
      }
    }
  } catch (error) {
    stalled.signal.throwIfAborted();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** A delta with neither field stands for output of another kind, such as a piece of a tool call. */
function isEmptyDelta(event: ProgramEvent): event is Extract<ProgramEvent, { type: "delta" }> {
  return event.type === "delta" && !event.text && !event.reasoning && (event.text ?? event.reasoning) === "";
}
