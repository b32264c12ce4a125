import { type Change, keyOf, type Store } from "../backend/backend.js";
import { DAY_MS } from "../runtime/time.js";
import type { Conversation, InboundMessage } from "./messages.js";

// Each known conversation costs a request to the platform at every start.
const MAX_KNOWN = 500;
const KNOWN_FOR_MS = 90 * DAY_MS;

export interface Cursor {
  conversation: Conversation;
  afterId: string;
}

const indexOf = (account: string) => keyOf("cursors", account);
const recordOf = (account: string, place: string) => keyOf("cursor", account, place);

/** Tells apart a chat and each of its threads. */
export const placeOf = ({ id, threadId }: Conversation) => keyOf(id, threadId ?? "");

/** Marks a message as the last one accepted in its conversation. */
export function moveCursor(account: string, { id, conversation }: InboundMessage, atMs: number): Change[] {
  const place = placeOf(conversation);
  const cursor: Cursor = { conversation, afterId: id };
  return [
    { op: "set", record: recordOf(account, place), fields: { cursor: JSON.stringify(cursor) }, ttlMs: KNOWN_FOR_MS },
    { op: "index", index: indexOf(account), member: place, score: -atMs },
  ];
}

/** Moves a cursor past a message that was ignored, so that it is not judged again under other rules. It makes none. */
export async function passOver(store: Store, account: string, { id, conversation }: InboundMessage): Promise<void> {
  const record = recordOf(account, placeOf(conversation));
  const { cursor: old } = await store.get(record);
  if (old === undefined) return;
  const cursor: Cursor = { conversation, afterId: id };
  await store.commit({
    guards: [{ record, field: "cursor", equals: old }],
    changes: [{ op: "set", record, fields: { cursor: JSON.stringify(cursor) } }],
  });
}

/** Of the most recently active conversations, latest first. */
export async function readCursors(store: Store, account: string): Promise<Cursor[]> {
  const places = await store.members(indexOf(account), { limit: MAX_KNOWN });
  const records = await Promise.all(places.map((place) => store.get(recordOf(account, place))));
  return records.flatMap(({ cursor }): Cursor[] => (cursor ? [JSON.parse(cursor)] : []));
}
