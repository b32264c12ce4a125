import type { Address } from "../../core/channel/account.js";
import { type Change, keyOf, type Store } from "../../storage/backend.js";
import { recentTurnsKey, toldSpentKey } from "./keys.js";

const WINDOW_MS = recentTurnsKey.lifetime.ttlMs;
const TOLD = "told";

export interface RateCheck {
  verdict: "allow" | "tell" | "ignore";
  /** To be stored with the message. */
  changes: Change[];
}

/** Counts a turn against its sender's limit for a minute. Messages that share a `chat` and an `act` count once. */
export async function checkRate(
  store: Store,
  person: string,
  { chat, act, atMs, limit }: { chat: string; act: string; atMs: number; limit: number },
): Promise<RateCheck> {
  const record = recentTurnsKey({ person });
  const stored = await store.get(record);
  const names = Object.keys(stored);
  const recent = names.filter((name) => Math.abs(atMs - Number(stored[name])) < WINDOW_MS);
  const outdated = names.filter((name) => Number(stored[name]) <= atMs - WINDOW_MS).map((name) => [name, null]);
  const note = (name: string): Change[] => [
    { op: "set", record, fields: { ...Object.fromEntries(outdated), [name]: String(atMs) }, ttlMs: WINDOW_MS },
  ];

  const own = keyOf("turn", chat, act);
  const others = recent.filter((name) => name !== TOLD && name !== own);
  if (others.length < limit) return { verdict: "allow", changes: note(own) };
  return recent.includes(TOLD) ? { verdict: "ignore", changes: [] } : { verdict: "tell", changes: note(TOLD) };
}

/** The change that notes that a person has been told of a spent budget. `undefined` if they have had this very news. */
export async function noteToldSpent(
  store: Store,
  { person, replyTo }: { person: string; replyTo: Address },
  news: string,
): Promise<Change | undefined> {
  const record = toldSpentKey({ person, account: replyTo.account, chat: replyTo.conversation.id });
  if ((await store.get(record)).news === news) return undefined;
  return { op: "set", record, fields: { news }, ttlMs: toldSpentKey.lifetime.ttlMs };
}
