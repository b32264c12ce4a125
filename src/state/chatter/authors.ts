import type { Change, Store } from "../../storage/backend.js";
import type { Entry } from "../sessions/transcript.js";
import { heardInKey } from "./keys.js";

/** Everyone whose words these entries show the model, besides their senders and the bot. */
export function otherAuthorsIn(entries: readonly Entry[]): string[] {
  const authors = entries.flatMap((entry) => {
    if (entry.type !== "user") return [];
    const { heard = [], quoted = [] } = entry;
    return [...heard.flatMap(({ person, isOwn }) => (isOwn ? [] : person)), ...quoted];
  });
  return [...new Set(authors)];
}

/** Stored with the entries, so that a person's words can be found without reading every transcript. */
export function indexAuthors(session: string, entries: readonly Entry[], atMs: number): Change[] {
  return otherAuthorsIn(entries).map((person) => ({
    op: "index",
    index: heardInKey({ person }),
    member: session,
    score: atMs,
  }));
}

export function sessionsThatHeard(store: Store, person: string): Promise<string[]> {
  return store.members(heardInKey({ person }));
}
