import type { Rating } from "../../core/channel/messages.js";
import { type Change, keyOf, type Store } from "../../storage/backend.js";
import type { AnswerEntry } from "./answers.js";
import { ratedByKey, ratedSessionsKey, ratingsKey } from "./keys.js";

/** What one person thinks of one answer. */
export interface StoredRating extends AnswerEntry {
  person: string;
  rating: Rating;
  atMs: number;
  model: string;
}

const fieldOf = ({ position, person }: StoredRating) => keyOf(String(position), person);

export function putRating(rating: StoredRating): Change[] {
  const { session, person, atMs } = rating;
  return [
    { op: "set", record: ratingsKey({ session }), fields: { [fieldOf(rating)]: JSON.stringify(rating) } },
    { op: "index", index: ratedSessionsKey(), member: session, score: -atMs },
    { op: "index", index: ratedByKey({ person }), member: session, score: 0 },
  ];
}

export function dropRating(rating: StoredRating): Change {
  return { op: "set", record: ratingsKey(rating), fields: { [fieldOf(rating)]: null } };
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
