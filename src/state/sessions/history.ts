import type { Store } from "../../storage/backend.js";
import type { Progress, Stretch } from "./session.js";
import { type Entry, readTranscript } from "./transcript.js";

/** Shows nothing, and keeps the entries after it at their positions. */
const BLANK: Entry = { type: "withdrawn", count: 0 };

/** The transcript from `historyStart` on. Silent heartbeats and refused messages would pile up, so they are not read. */
export async function readHistory(store: Store, session: string, progress: Progress): Promise<Entry[]> {
  const { historyStart, unread = [] } = progress;
  const parts: Promise<Entry[]>[] = [];
  let position = historyStart;

  for (const [from, to] of unread.filter(([from]) => from >= historyStart)) {
    const blanks = Array<Entry>(to - from).fill(BLANK);
    parts.push(readTranscript(store, session, position, from - position).then((entries) => entries.concat(blanks)));
    position = to;
  }
  const rest = readTranscript(store, session, position);
  return parts.length === 0 ? rest : (await Promise.all([...parts, rest])).flat();
}

export function isUnread({ historyStart, unread = [] }: Progress, position: number): boolean {
  return unread.some(([from, to]) => from >= historyStart && position >= from && position < to);
}

/** Adds a stretch that the model will never be shown, in place of any that it covers, and joined to one that it touches. */
export function leaveUnread({ historyStart, unread = [] }: Progress, [from, to]: Stretch): Stretch[] {
  const current = unread.filter(([start]) => start >= historyStart && start < from);
  const last = current.at(-1);
  return last?.[1] === from ? [...current.slice(0, -1), [last[0], to]] : [...current, [from, to]];
}
