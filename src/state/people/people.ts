import { HOUR_MS } from "../../base/time.js";
import type { Address } from "../../core/channel/account.js";
import type { Change, Fields, Page, Store } from "../../storage/backend.js";
import {
  areSame,
  type Directory,
  enter,
  type Found,
  find,
  leave,
  type Names,
  type Query,
  readNames,
} from "../search/search.js";
import { peopleKey, personKey, sessionChatsKey, shortLivedKey } from "./keys.js";

// The index by person. Its changes go in the commit that stores what they point to, so it costs no round trip.

const PEOPLE: Directory = {
  list: "people",
  index: peopleKey(),
  recordOf: (person) => personKey({ person }),
  partsOf(person) {
    const [channelId = "", ...own] = person.split(":");
    return { own, shared: [channelId] };
  },
};

/** A session, and the chat that its replies go to. */
export interface SessionChat {
  session: string;
  account: string;
  chat: string;
}

export const sessionChatAt = (session: string, { account, conversation }: Address): SessionChat => ({
  session,
  account,
  chat: conversation.id,
});

const memberOf = ({ session, account, chat }: SessionChat) => JSON.stringify([session, account, chat]);

export function noteChat(person: string, sessionChat: SessionChat): Change {
  return { op: "index", index: sessionChatsKey({ person }), member: memberOf(sessionChat), score: 0 };
}

/** A chat that is sent something about a person who takes no part in it, such as a request to approve their call. */
export const noteOtherChat = (person: string, to: Address) => noteChat(person, sessionChatAt("", to));

export const hasSession = ({ session }: SessionChat) => session !== "";

export function forgetChat(person: string, sessionChat: SessionChat): Change {
  return { op: "unindex", index: sessionChatsKey({ person }), member: memberOf(sessionChat) };
}

export async function chatsOf(store: Store, person: string): Promise<SessionChat[]> {
  return (await store.members(sessionChatsKey({ person }))).map((member) => {
    const [session, account, chat]: [string, string, string] = JSON.parse(member);
    return { session, account, chat };
  });
}

export function enterPerson(person: string, names: Names = {}, record?: Fields): Change[] {
  return [{ op: "index", index: peopleKey(), member: person, score: 0 }, ...enter(PEOPLE, person, names, 0, record)];
}

/** Nothing, unless the person is new or has other names. Without a `name`, they keep those that they have. */
export async function updatePerson(store: Store, person: string, names: Names): Promise<Change[]> {
  const record = await store.get(personKey({ person }));
  const isCurrent = Object.keys(record).length > 0 && (names.name === undefined || areSame(record, names));
  return isCurrent ? [] : enterPerson(person, names, record);
}

export const unlistPerson = (store: Store, person: string) => leave(store, PEOPLE, person);

export function listPeople(store: Store, page: Page): Promise<string[]> {
  return store.members(peopleKey(), page);
}

export function findPeople(store: Store, query: Query, among?: readonly string[]): Promise<Found> {
  return find(store, PEOPLE, query, among);
}

export const namesOfPerson = (store: Store, person: string) => readNames(store, PEOPLE, person);

const { ttlMs } = shortLivedKey.lifetime;

const listAt = (owner: string, atMs: number) => shortLivedKey({ owner, hour: String(Math.floor(atMs / HOUR_MS)) });

/** Lets a record that expires within a day or two be found by its owner, which is a person or a session. */
export function noteShortLived(owner: string, record: string, atMs: number): Change {
  return { op: "set", record: listAt(owner, atMs), fields: { [record]: "1" }, ttlMs };
}

export async function changesToEraseShortLived(store: Store, owner: string): Promise<Change[]> {
  const lists = Array.from({ length: ttlMs / HOUR_MS + 1 }, (_, hours) => listAt(owner, store.now() - hours * HOUR_MS));
  const found = await Promise.all(lists.map(async (list) => ({ list, records: Object.keys(await store.get(list)) })));
  return found
    .flatMap(({ list, records }) => (records.length > 0 ? [...records, list] : []))
    .map((record) => ({ op: "delete", record }));
}
