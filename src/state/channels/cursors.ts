import { DAY_MS, SECOND_MS } from "../../base/time.js";
import { type Conversation, type InboundMessage, placeOf } from "../../core/channel/messages.js";
import type { Change, Store } from "../../storage/backend.js";
import { cursorKey, cursorsKeptKey, cursorsKey } from "./keys.js";

const KNOWN_FOR_MS = cursorKey.lifetime.ttlMs;
// For a conversation in which the bot only listens. No history is read from this far back.
const OVERHEARD_FOR_MS = 2 * DAY_MS;
const MAX_FORGOTTEN_AT_ONCE = 1000;
const SAVE_CHATTER_EVERY_MS = 10 * SECOND_MS;

/** The last message that was accepted or ignored in a conversation. */
export interface Cursor {
  conversation: Conversation;
  afterId: string;
  /** Of a direct chat, whose it is. */
  personId?: string;
}

/** Moves a cursor past a message that was accepted, which makes its conversation a known one. */
export function moveCursor(account: string, message: InboundMessage, atMs: number): Change[] {
  const member = placeOf(message.conversation);
  return [
    setCursor(account, cursorAfter(message), KNOWN_FOR_MS),
    { op: "index", index: cursorsKey({ account }), member, score: -atMs },
  ];
}

/**
 * Moves cursors past messages that were ignored, so that they are not judged again under other rules.
 * Chatter is stored in batches. What a crash loses of that is only read again.
 */
export class IgnoredMessages {
  readonly #store: Store;
  readonly #account: string;
  /** The conversations whose cursors are kept for long, which chatter must not shorten. */
  readonly #known = new Set<string>();
  readonly #unsaved = new Map<string, Cursor>();
  #timer: NodeJS.Timeout | undefined;

  constructor(store: Store, account: string) {
    this.#store = store;
    this.#account = account;
  }

  /** A message that was meant for the bot is stored at once, as a change of the rules is likely to follow it. */
  async passOver(message: InboundMessage): Promise<void> {
    const { conversation, addressed } = message;
    this.#unsaved.set(placeOf(conversation), cursorAfter(message));
    if (addressed || conversation.kind === "direct") return this.save();
    // What could not be stored goes with the next batch.
    this.#timer ??= setTimeout(() => this.save().catch(() => {}), SAVE_CHATTER_EVERY_MS).unref();
  }

  noteKnown(conversation: Conversation): void {
    this.#known.add(placeOf(conversation));
  }

  /** For when a later message has moved the cursor. */
  forget(conversation: Conversation): void {
    this.#unsaved.delete(placeOf(conversation));
  }

  async save(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#unsaved.size === 0) return;

    const batch = [...this.#unsaved];
    const changes = batch.map(([key, cursor]) =>
      setCursor(this.#account, cursor, this.#known.has(key) ? KNOWN_FOR_MS : OVERHEARD_FOR_MS),
    );
    await this.#store.commit({ changes });
    for (const [key, cursor] of batch) if (this.#unsaved.get(key) === cursor) this.#unsaved.delete(key);
  }
}

function cursorAfter({ id, conversation, sender }: InboundMessage): Cursor {
  return { conversation, afterId: id, ...(conversation.kind === "direct" && { personId: sender.id }) };
}

function setCursor(account: string, cursor: Cursor, ttlMs: number): Change {
  const record = cursorKey({ account, conversation: placeOf(cursor.conversation) });
  return { op: "set", record, fields: { cursor: JSON.stringify(cursor) }, ttlMs };
}

export async function readCursor(store: Store, account: string, conversation: string): Promise<Cursor | undefined> {
  const { cursor } = await store.get(cursorKey({ account, conversation }));
  return cursor === undefined ? undefined : JSON.parse(cursor);
}

/** Of every known conversation, latest first. Those whose cursors have expired are known no more. */
export async function readKnownCursors(store: Store, account: string): Promise<Cursor[]> {
  const keys = await store.members(cursorsKey({ account }));
  const cursors = await Promise.all(keys.map((key) => readCursor(store, account, key)));
  const expired = keys.filter((_, i) => !cursors[i]).slice(0, MAX_FORGOTTEN_AT_ONCE);
  if (expired.length > 0) {
    await store.commit({
      guards: expired.map((conversation) => ({
        record: cursorKey({ account, conversation }),
        field: "cursor",
        equals: null,
      })),
      changes: expired.map((member) => ({ op: "unindex", index: cursorsKey({ account }), member })),
    });
  }
  return cursors.filter((cursor) => cursor !== undefined);
}

/**
 * Since when a conversation with no cursor is one in which the bot has heard nothing. The first call notes the present,
 * and resolves with `undefined`: what was said before a bot's first start was not meant for it.
 */
export async function cursorsKeptSince(store: Store, account: string, nowMs: number): Promise<number | undefined> {
  const record = cursorsKeptKey({ account });
  const { sinceMs } = await store.get(record);
  // A time in the future was noted by a clock that has since been set back, and is noted anew.
  if (sinceMs !== undefined && Number(sinceMs) <= nowMs) return Number(sinceMs);
  await store.commit({ changes: [{ op: "set", record, fields: { sinceMs: String(nowMs) } }] });
  return undefined;
}
