import { DAY_MS } from "../../base/time.js";
import type { Address } from "../../core/channel/account.js";
import type { Change, Page, Store } from "../../storage/backend.js";
import { peopleKey, personKey, placesKey, shortLivedKey } from "./keys.js";

// The index by person. Its changes go in the commit that stores what they point to, so it costs no round trip.

const SEARCHED_AT_ONCE = 2000;

/** A session, and the chat that its replies go to. */
export interface Place {
  session: string;
  account: string;
  chat: string;
}

export const placeIn = (session: string, { account, conversation }: Address): Place => ({
  session,
  account,
  chat: conversation.id,
});

const memberOf = ({ session, account, chat }: Place) => JSON.stringify([session, account, chat]);

export function notePlace(person: string, place: Place): Change {
  return { op: "index", index: placesKey({ person }), member: memberOf(place), score: 0 };
}

/** A chat that is sent something about a person who takes no part in it, such as a request to approve their call. */
export const noteOtherChat = (person: string, to: Address) => notePlace(person, placeIn("", to));

export const hasSession = ({ session }: Place) => session !== "";

export function forgetPlace(person: string, place: Place): Change {
  return { op: "unindex", index: placesKey({ person }), member: memberOf(place) };
}

export async function placesOf(store: Store, person: string): Promise<Place[]> {
  return (await store.members(placesKey({ person }))).map((member) => {
    const [session, account, chat]: [string, string, string] = JSON.parse(member);
    return { session, account, chat };
  });
}

export function enterPerson(person: string, name?: string): Change[] {
  const entry: Change = { op: "index", index: peopleKey(), member: person, score: 0 };
  return name ? [entry, { op: "set", record: personKey({ person }), fields: { name } }] : [entry];
}

export function listPeople(store: Store, page: Page): Promise<string[]> {
  return store.members(peopleKey(), page);
}

/** One page of those with every word in their id or name. A search that finds few ends early, with a `next`. */
export async function findPeople(store: Store, search: string, { from, limit }: Required<Page>) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const count = words.length > 0 ? SEARCHED_AT_ONCE : limit;
  const ids = await listPeople(store, { from, limit: count + 1 });
  const read = await Promise.all(
    ids.slice(0, count).map(async (person) => ({ person, name: await nameOfPerson(store, person) })),
  );
  const found = read.filter(({ person, name = "" }) =>
    words.every((word) => `${person} ${name}`.toLowerCase().includes(word)),
  );
  const firstLeft = found[limit];
  const end = firstLeft ? read.indexOf(firstLeft) : read.length;
  return { people: found.slice(0, limit), next: end < ids.length ? from + end : undefined };
}

export async function nameOfPerson(store: Store, person: string): Promise<string | undefined> {
  return (await store.get(personKey({ person }))).name;
}

const { ttlMs } = shortLivedKey.lifetime;

const listOn = (owner: string, atMs: number) => shortLivedKey({ owner, day: String(Math.floor(atMs / DAY_MS)) });

/** Lets a record that expires within a day or two be found by its owner, which is a person or a session. */
export function noteShortLived(owner: string, record: string, atMs: number): Change {
  return { op: "set", record: listOn(owner, atMs), fields: { [record]: "1" }, ttlMs };
}

export async function changesToEraseShortLived(store: Store, owner: string): Promise<Change[]> {
  const lists = Array.from({ length: ttlMs / DAY_MS + 1 }, (_, days) => listOn(owner, store.now() - days * DAY_MS));
  const records = (await Promise.all(lists.map((list) => store.get(list)))).flatMap(Object.keys);
  return [...records, ...lists].map((record) => ({ op: "delete", record }));
}
