import type { Rating } from "../../core/channel/messages.js";
import { type Change, type Guard, keyOf, type Store } from "../../storage/backend.js";
import type { AnswerEntry } from "../outbox/chat-log.js";
import { enterPerson } from "../people/people.js";
import { readKeptTranscript } from "../sessions/transcript.js";
import { ratedByKey, ratedSessionsKey, ratingsKey } from "./keys.js";

/** What one person thinks of one answer. */
export interface StoredRating extends AnswerEntry {
  person: string;
  rating: Rating;
  atMs: number;
  model: string;
}

/** Whose rating of which answer. */
type Rater = AnswerEntry & { person: string };

const fieldOf = ({ position, person }: Rater) => keyOf(String(position), person);

/** Replaces the person's earlier rating. Resolves with `false` if the answer is no longer kept, or a guard fails. */
export async function saveRating(store: Store, rater: Rater, rating: Rating, guards: Guard[] = []): Promise<boolean> {
  const { session, position, person } = rater;
  const { from, values } = await readKeptTranscript(store, session, { from: position, limit: 1 });
  const [entry] = values;
  if (from !== position || entry?.type !== "assistant") return false;

  const stored: StoredRating = { session, position, person, rating, atMs: store.now(), model: entry.model };
  const changes: Change[] = [
    { op: "set", record: ratingsKey({ session }), fields: { [fieldOf(rater)]: JSON.stringify(stored) } },
    { op: "index", index: ratedSessionsKey(), member: session, score: -stored.atMs },
    { op: "index", index: ratedByKey({ person }), member: session, score: 0 },
    ...enterPerson(person),
  ];
  return store.commit({ guards, changes });
}

export function dropRating(rater: Rater): Change {
  return { op: "set", record: ratingsKey(rater), fields: { [fieldOf(rater)]: null } };
}

/** Oldest first. */
export async function ratingsIn(store: Store, session: string): Promise<StoredRating[]> {
  const stored = Object.values(await store.get(ratingsKey({ session })));
  return stored.map((value): StoredRating => JSON.parse(value)).sort((a, b) => a.atMs - b.atMs);
}

export async function ratingsBy(store: Store, person: string): Promise<StoredRating[]> {
  const sessions = await store.members(ratedByKey({ person }));
  const ratings = await Promise.all(sessions.map((session) => ratingsIn(store, session)));
  return ratings.flat().filter((rating) => rating.person === person);
}

/** Takes a session that is being deleted out of the indexes. */
export async function unlistRatings(store: Store, session: string): Promise<Change[]> {
  const people = new Set((await ratingsIn(store, session)).map(({ person }) => person));
  const indexes = [ratedSessionsKey(), ...[...people].map((person) => ratedByKey({ person }))];
  return indexes.map((index) => ({ op: "unindex", index, member: session }));
}
