import type { Change, Page, Store } from "../../storage/backend.js";
import { automaticSessionsKey, sessionNameKey, sessionNamesKey, sessionsKey } from "./keys.js";
import type { Session } from "./session.js";

const SCAN_LENGTH = 5000;

export interface Found {
  keys: string[];
  /** Where the next page starts, if there may be one. */
  next?: number;
}

/** Only a session's first message pays for this. */
export function enterInDirectory({ key, exists }: Session, name: string | undefined, atMs: number): Change[] {
  if (exists) return [];
  const entry: Change = {
    op: "index",
    index: sessionNamesKey(),
    member: JSON.stringify([key, name ?? ""]),
    score: -atMs,
  };
  return name ? [entry, { op: "set", record: sessionNameKey({ session: key }), fields: { name } }] : [entry];
}

export async function leaveDirectory(store: Store, key: string): Promise<Change[]> {
  const name = (await nameOfSession(store, key)) ?? "";
  return [
    { op: "unindex", index: sessionsKey(), member: key },
    { op: "unindex", index: automaticSessionsKey(), member: key },
    { op: "unindex", index: sessionNamesKey(), member: JSON.stringify([key, name]) },
  ];
}

export async function nameOfSession(store: Store, key: string): Promise<string | undefined> {
  return (await store.get(sessionNameKey({ session: key }))).name;
}

/** The most recently active first. */
export async function recentSessions(store: Store, { from, limit }: Required<Page>): Promise<Found> {
  const keys = await store.members(sessionsKey(), { from, limit: limit + 1 });
  return { keys: keys.slice(0, limit), next: keys.length > limit ? from + limit : undefined };
}

/** Those with every word in their key or name, the newest first. */
export async function searchSessions(store: Store, search: string, { from, limit }: Required<Page>): Promise<Found> {
  const words = search
    .toLowerCase()
    .split(/\s+/)
    .map((word) => JSON.stringify(word).slice(1, -1));
  const keys = new Set<string>();

  for (let start = from; ; start += SCAN_LENGTH) {
    const members = await store.members(sessionNamesKey(), { from: start, limit: SCAN_LENGTH });
    for (const [i, member] of members.entries()) {
      const text = member.toLowerCase();
      if (!words.every((word) => text.includes(word))) continue;
      if (keys.size === limit) return { keys: [...keys], next: start + i };
      keys.add(JSON.parse(member)[0]);
    }
    if (members.length < SCAN_LENGTH) return { keys: [...keys] };
    // SQLite answers without yielding, and replies must not wait for the whole scan.
    await new Promise(setImmediate);
  }
}
