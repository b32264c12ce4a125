import { randomUUID } from "node:crypto";
import { appendTo, type Change, keyOf, readLog, type Store } from "../backend/backend.js";
import type { Address } from "../channel/account.js";
import type { Conversation, MessageKind, OutboundMessage } from "../channel/messages.js";

/** A message before it is rendered and split for a platform. Its parts follow one another in this order. */
export interface Reply extends Pick<OutboundMessage, "replyToId" | "causeId" | "buttons"> {
  kind: MessageKind;
  /** Shown exactly as it is. */
  text?: string;
  markdown?: string;
  /** Shown in a fixed-width block. */
  code?: string;
  footer?: string;
}

export interface OutboxItem extends Reply {
  id: string;
  conversation: Conversation;
}

export interface Undelivered {
  atMs: number;
  account: string;
  reason: string;
  item: OutboxItem;
}

const UNDELIVERED = "undelivered";

export const notice = (text: string): Reply => ({ kind: "notice", text });

/** One queue per chat, as that is what platforms order and rate-limit by. */
const logOf = (account: string, conversationId: string) => keyOf("outbox", account, conversationId);
const cursorOf = (account: string, conversationId: string) => keyOf("outbox-cursor", account, conversationId);
const waitingOn = (account: string) => keyOf("outboxes", account);

export function addToOutbox({ account, conversation }: Address, replies: readonly Reply[]): Change[] {
  if (replies.length === 0) return [];
  const items = replies.map((reply): OutboxItem => ({ ...reply, id: randomUUID(), conversation }));
  return [
    appendTo(logOf(account, conversation.id), items),
    { op: "index", index: waitingOn(account), member: conversation.id, score: Date.now() },
  ];
}

export function waitingConversations(store: Store, account: string): Promise<string[]> {
  return store.members(waitingOn(account));
}

export function listUndelivered(store: Store): Promise<Undelivered[]> {
  return readLog(store, UNDELIVERED);
}

/** The oldest message in a chat's outbox. Its commits fail if another process has moved on in the meantime. */
export interface OutboxHead {
  item: OutboxItem;
  piecesSent: number;
  /** Whether there was nothing behind it when it was read. */
  isLast: boolean;
  markSent(pieces: number): Promise<boolean>;
  /** With a `refusal`, the message is kept for the operator to see. */
  remove(refusal?: string): Promise<boolean>;
}

export async function readHead(store: Store, account: string, conversationId: string): Promise<OutboxHead | undefined> {
  const [log, record] = [logOf(account, conversationId), cursorOf(account, conversationId)];
  const [fields, [item, following]] = await Promise.all([
    store.get(record),
    readLog<OutboxItem>(store, log, { limit: 2 }),
  ]);
  if (!item) return undefined;

  let cursor = fields.at ?? null;
  const advance = (mark: string, changes: Change[] = []) => {
    const guards = [{ record, field: "at", equals: cursor }];
    cursor = `${item.id} ${mark}`;
    return store.commit({ guards, changes: [{ op: "set", record, fields: { at: cursor } }, ...changes] });
  };

  return {
    item,
    piecesSent: cursor?.startsWith(item.id) ? Number(cursor.slice(item.id.length)) : 0,
    isLast: !following,
    markSent: (pieces) => advance(String(pieces)),
    remove: (reason) =>
      advance("done", [
        { op: "shift", log, count: 1 },
        { op: "unindex", index: waitingOn(account), member: conversationId, ifEmpty: log },
        ...(reason ? [appendTo(UNDELIVERED, [{ atMs: Date.now(), account, reason, item } satisfies Undelivered])] : []),
      ]),
  };
}
