import type { Store } from "../../storage/backend.js";
import type { Session } from "./session.js";
import { type Entry, readKeptTranscript, transcriptLength } from "./transcript.js";

const PAGE_SIZE = 200;

/** How many entries from before the latest summary a search reads. */
const MAX_SUMMARIZED_ENTRIES = 2000;

export interface PastEntry {
  position: number;
  entry: Entry;
  /** Whether a later entry has taken it out of the model's view. */
  isHidden: boolean;
}

/** The entries of a session's present conversation, the newest first, back to `/new` or to `oldest`. */
export async function* entriesBackwards(store: Store, session: string, oldest = 0): AsyncGenerator<PastEntry> {
  const hidden = new Set<number>();
  for (let end = await transcriptLength(store, session); end > oldest; ) {
    const wanted = Math.max(oldest, end - PAGE_SIZE);
    const { from, values } = await readKeptTranscript(store, session, { from: wanted, limit: end - wanted });
    const page = values.map((entry, i) => ({ position: from + i, entry })).filter(({ position }) => position < end);

    for (const { position, entry } of page.reverse()) {
      if (entry.type === "reset") return;
      if (entry.type === "hidden") for (const earlier of entry.positions) hidden.add(earlier);
      yield { position, entry, isHidden: hidden.has(position) };
    }
    if (from > wanted) return;
    end = wanted;
  }
}

/** As `entriesBackwards`, through the history and a bounded part of what its summary stands for. */
export function recentEntries(store: Store, { key, progress }: Pick<Session, "key" | "progress">) {
  return entriesBackwards(store, key, Math.max(0, progress.historyStart - MAX_SUMMARIZED_ENTRIES));
}

/** The position of the oldest entry that has not expired. */
export async function transcriptStart(store: Store, session: string): Promise<number> {
  return (await readKeptTranscript(store, session, { from: 0, limit: 1 })).from;
}

/** Every entry that a session still has, the oldest first, with the time at which it was stored. */
export async function* allEntries(store: Store, session: string, firstPageSize = PAGE_SIZE) {
  for (let page = { from: 0, limit: firstPageSize }; ; ) {
    const { from, values } = await readKeptTranscript(store, session, page);
    yield* values.map((entry: Entry & { atMs?: number }, i) => ({ position: from + i, entry }));
    if (values.length < page.limit) return;
    page = { from: from + values.length, limit: PAGE_SIZE };
    // SQLite answers without yielding, and replies must not wait for a long transcript.
    await new Promise(setImmediate);
  }
}
