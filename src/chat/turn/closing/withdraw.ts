import { isRewrite } from "../../../agent/context/history.js";
import { leaveUnread } from "../../../state/sessions/history.js";
import type { Progress } from "../../../state/sessions/session.js";
import type { Entry } from "../../../state/sessions/transcript.js";
import type { FencedSession } from "../fenced-session.js";

/**
 * Ends a turn by hiding it from the model, along with the entries that it is `adding`.
 * Later turns do not read it either, nor any withdrawn turns just before it.
 */
export function withdrawTurn(
  { history, turnEntries, progress, end }: FencedSession,
  adding: readonly Entry[],
): { append: Entry[]; progress: Partial<Progress> } {
  const { historyStart } = progress;
  const count = turnEntries.length + adding.length;
  const append: Entry[] = count > 0 ? [...adding, { type: "withdrawn", count }] : [];

  const entries = [...history.slice(0, end - turnEntries.length - historyStart), ...turnEntries, ...append];
  const from = startOfWithdrawnTail(entries);
  if (from === entries.length) return { append, progress: {} };

  // An installed program's session may hold what was withdrawn, and a stretch that is not read no longer shows that.
  const unread = leaveUnread(progress, [historyStart + from, historyStart + entries.length]);
  return { append, progress: { unread, program: undefined } };
}

/** A summary, a trim or a repair holds even in a withdrawn turn, so such a turn must still be read. */
function startOfWithdrawnTail(entries: readonly Entry[]): number {
  let start = entries.length;
  for (let last = entries.at(-1); last?.type === "withdrawn"; last = entries[start - 1]) {
    const from = Math.max(0, start - 1 - last.count);
    if (entries.slice(from, start).some((entry) => isRewrite(entry) || entry.type === "repair")) break;
    start = from;
  }
  return start;
}
