import type { Change, Fields, Store } from "../../storage/backend.js";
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
import { automaticSessionsKey, sessionNameKey, sessionStateKey, sessionsKey } from "./keys.js";
import type { Session } from "./session.js";
import { groupOfSession, readSessionKey } from "./session-key.js";

const SESSIONS: Directory = {
  list: "sessions",
  index: sessionsKey(),
  recordOf: (session) => sessionNameKey({ session }),
  partsOf(key) {
    const { agentId, account, kind = "", peerId, threadId = "" } = readSessionKey(key);
    return { own: [peerId, threadId], shared: [agentId, account, kind] };
  },
};

/** Makes a session findable by its key, and by the names of its person or its group. */
export function enterInSearch(key: string, names: Names, atMs: number, record?: Fields): Change[] {
  return enter(SESSIONS, key, names, -atMs, record);
}

/** Also puts it in the list of sessions. */
export function enterInDirectory(key: string, names: Names, atMs: number, record?: Fields): Change[] {
  return [{ op: "index", index: sessionsKey(), member: key, score: -atMs }, ...enterInSearch(key, names, atMs, record)];
}

/**
 * Brings the directory up to date. The session's own record, which every message reads anyway, notes the names that it is
 * listed under, so this costs nothing unless they have changed. Without a `name`, it keeps those that it has.
 */
export async function updateDirectory(store: Store, session: Session, names: Names, atMs: number): Promise<Change[]> {
  const { key, listedAs } = session;
  if (listedAs && (names.name === undefined || areSame(listedAs, names))) return [];
  const record = await store.get(sessionNameKey({ session: key }));
  const { name, username } = names.name === undefined ? record : names;
  return [...enterInDirectory(key, { name, username }, atMs, record), markListed(key, { name, username })];
}

export function markListed(key: string, names: Names): Change {
  return { op: "set", record: sessionStateKey({ session: key }), fields: { listedAs: JSON.stringify(names) } };
}

export async function leaveDirectory(store: Store, key: string): Promise<Change[]> {
  return [...(await leave(store, SESSIONS, key)), { op: "unindex", index: automaticSessionsKey(), member: key }];
}

export const namesOfSession = (store: Store, key: string) => readNames(store, SESSIONS, key);

/** Without a search the most recently active come first, and with one the most recently named. */
export function findSessions(store: Store, query: Query): Promise<Found> {
  return find(store, SESSIONS, query);
}

/** The title of a group, given as `telegram:-100`. Its threads have it too, and it may have no session but theirs. */
export async function nameOfGroup(store: Store, group: string): Promise<string | undefined> {
  const { ids } = await findSessions(store, { search: group, from: 0, limit: 10 });
  const key = ids.find((each) => groupOfSession(each) === group);
  return key && (await namesOfSession(store, key)).name;
}
