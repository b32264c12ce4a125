import { recentEntries } from "../../state/sessions/look-back.js";
import type { Session } from "../../state/sessions/session.js";
import type { Entry, UserEntry } from "../../state/sessions/transcript.js";
import type { Store } from "../../storage/backend.js";
import { isSpoken, withoutDeleted } from "./history.js";
import { isAutomaticNote } from "./turn-note.js";

/** What a person said in one turn, and all that the model and its tools added to it. */
export interface Exchange {
  /** The transcript position of `opening`. */
  start: number;
  opening: UserEntry;
  entries: Entry[];
  /** Of each entry. */
  positions: number[];
}

/** A person's latest exchange that is not hidden. One that was withdrawn counts, as the person saw it fail. */
export async function lastExchange(
  store: Store,
  session: Pick<Session, "key" | "progress">,
  person: string,
): Promise<Exchange | undefined> {
  let entries: Entry[] = [];
  let positions: number[] = [];
  const deleted = new Set<string>();

  for await (const { position, entry, isHidden } of recentEntries(store, session)) {
    if (entry.type === "hidden") for (const id of entry.heardIds ?? []) deleted.add(id);
    if (isSpoken(entry) && !isHidden) {
      entries.unshift(entry.type === "user" ? withoutDeleted(entry, deleted) : entry);
      positions.unshift(position);
    }
    if (entry.type !== "user" || entry.joins) continue;
    const isTheirs = entry.person === person && !isAutomaticNote(entry.note);
    if (isTheirs && !isHidden) return { start: position, opening: entry, entries, positions };
    entries = [];
    positions = [];
  }
  return undefined;
}
