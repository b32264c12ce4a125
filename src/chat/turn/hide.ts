import { entriesBackwards } from "../../state/sessions/look-back.js";
import type { Store } from "../../storage/backend.js";
import type { FencedSession, Step } from "./fenced-session.js";

/**
 * The step that takes entries of the present conversation out of the model's view. Name messages alone, or with all
 * that answered them: a tool call and its result must go together. Nothing may be appended ahead of the step's entry.
 *
 * A summary that covers one of them is hidden too, and the history starts again where it did before that summary.
 * The next turn then makes a new one, if the window calls for it.
 *
 * `heard` names the messages that came with a question or were quoted by it, and the position of the entry that holds each.
 */
export async function hideEntries(
  store: Store,
  session: FencedSession,
  positions: readonly number[],
  heard: readonly { id: string; position: number }[] = [],
): Promise<Pick<Step, "append" | "progress">> {
  const affected = [...positions, ...heard.map(({ position }) => position)];
  if (affected.length === 0) return {};
  const heardIds = heard.length > 0 ? heard.map(({ id }) => id) : undefined;
  const oldest = affected.reduce((a, b) => Math.min(a, b));
  const { historyStart, summaries } =
    oldest < session.progress.historyStart
      ? await beforeSummaryOf(store, session.key, oldest)
      : { historyStart: session.progress.historyStart, summaries: [] };

  return {
    append: [{ type: "hidden", at: session.end, positions: [...positions, ...summaries], heardIds }],
    // An installed program's own session still holds what is hidden.
    progress: { historyStart, program: undefined },
  };
}

/** Where the history started before `position` was first summarized, and the summaries that were made since. */
async function beforeSummaryOf(store: Store, session: string, position: number) {
  const summaries: number[] = [];
  let historyStart = position;
  let soundSummaryEnd: number | undefined;

  for await (const { position: at, entry, isHidden } of entriesBackwards(store, session)) {
    if (entry.type === "compaction" && !isHidden && soundSummaryEnd === undefined) {
      if (entry.end !== undefined && entry.end <= position) soundSummaryEnd = entry.end;
      else summaries.push(at);
    }
    if (soundSummaryEnd !== undefined && at < soundSummaryEnd) return { historyStart: soundSummaryEnd, summaries };
    // If the transcript has been trimmed, its oldest entries may be the middle of a turn.
    if (entry.type === "user") historyStart = Math.min(historyStart, at);
  }
  return { historyStart, summaries };
}
