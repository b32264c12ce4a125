import { randomUUID } from "node:crypto";
import type { Texts } from "../../base/texts/catalog.js";
import type { Address } from "../../core/channel/account.js";
import type { Conversation, MessageKind, OutboundMessage } from "../../core/channel/messages.js";
import { appendTo, type Change, keyOf, readLog, type Store } from "../../storage/backend.js";
import { type AnswerEntry, addToChatLog, type ChatMessage, hasChatLog } from "./chat-log.js";
import { outboxCursorKey, outboxesKey, outboxKey } from "./keys.js";
import type { StoredFile } from "./stored-file.js";
import { noteFate, type Tracking } from "./tracking.js";

/** A message before it is rendered and split for a platform. Its parts follow one another in this order. */
export interface Reply extends Pick<OutboundMessage, "replyToId" | "causeId" | "buttons"> {
  kind: MessageKind;
  /** Of an answer in a group, the message that asked. If others have come since, it is sent as a reply to that one. */
  questionId?: string;
  /** Of an answer, its position in a transcript, to which a rating of it is tied. */
  entry?: AnswerEntry;
  /** Shown exactly as it is. */
  text?: string;
  /** The names in `text` that ping somebody, each with the platform's id for them. */
  mentions?: { id: string; start: number; end: number }[];
  markdown?: string;
  /** Shown in a fixed-width block. */
  code?: string;
  footer?: string;
  /** Keeps it off a channel that `isPublic`. */
  isAboutBudget?: boolean;
  endedBy?: ChatMessage["endedBy"];
  /** Lets its buttons be removed later, by an item that has this as `removesButtons` and nothing to send. */
  buttonsId?: string;
  removesButtons?: string;
  files?: StoredFile[];
  /** With `files`, the language in which to say so if one cannot be sent. */
  locale?: string;
  tracking?: Tracking;
  /** Of a reply that was refused partway, how many pieces of its text had arrived. They are not sent again. */
  textsSent?: number;
}

/** A file that a chat gets a sentence about instead. */
export interface UnsentFile {
  name: string;
  problem: keyof Texts["unsentFile"];
  limitMb?: number;
}

export type FileToSend = StoredFile | UnsentFile;

export interface OutboxItem extends Reply {
  id: string;
  atMs: number;
  conversation: Conversation;
  /** The person whose message, directive or command this answers. */
  askedBy?: string;
}

export const notice = (text: string): Reply => ({ kind: "notice", text });

/**
 * A chat is what platforms order and rate-limit by. Each has two queues, so that the answer to a directive or a command
 * need not wait behind a turn's tool bubbles.
 */
export const LANES = ["turns", "commands"] as const;
type Lane = (typeof LANES)[number];

const stoppedField = ({ threadId = "" }: Conversation) => keyOf("stoppedAtMs", threadId);

export function addToOutbox(to: Address, replies: readonly Reply[], atMs: number, askedBy?: string): Change[] {
  if (replies.length === 0) return [];
  if (hasChatLog(to))
    return [
      addToChatLog(
        to,
        replies.map(({ buttonsId: _, tracking: _tracking, ...reply }) => ({
          ...reply,
          id: randomUUID(),
          atMs,
        })),
      ),
    ];

  const { account, conversation } = to;
  const lane = replies.some(({ causeId }) => causeId) ? "commands" : "turns";
  const items = replies.map((reply): OutboxItem => ({ ...reply, id: randomUUID(), atMs, conversation, askedBy }));
  return [
    appendTo(outboxKey({ account, chat: conversation.id, lane }), items),
    { op: "index", index: outboxesKey({ account, lane }), member: conversation.id, score: atMs },
    ...items.flatMap((item) => noteFate(item, { kind: "sending" })),
  ];
}

export function dropUnsentBubbles({ account, conversation }: Address, atMs: number): Change {
  return {
    op: "set",
    record: outboxCursorKey({ account, chat: conversation.id }),
    fields: { [stoppedField(conversation)]: String(atMs) },
  };
}

export async function waitingConversations(store: Store, account: string): Promise<string[]> {
  return (await Promise.all(LANES.map((lane) => store.members(outboxesKey({ account, lane }))))).flat();
}

export async function hasUnsent(store: Store, where: { account: string; chat: string }): Promise<boolean> {
  const lengths = await Promise.all(LANES.map((lane) => store.length(outboxKey({ ...where, lane }))));
  return lengths.some((length) => length > 0);
}

/** How many answers to directives and commands are waiting in a chat. */
export function countCommandReplies(store: Store, account: string, chat: string): Promise<number> {
  return store.length(outboxKey({ account, chat, lane: "commands" }));
}

/** How many other messages are waiting in a chat. */
export function countTurnReplies(store: Store, { account, conversation }: Address): Promise<number> {
  return store.length(outboxKey({ account, chat: conversation.id, lane: "turns" }));
}

/** How many of those are for this very topic or thread. */
export async function countUnsentIn(store: Store, { account, conversation }: Address): Promise<number> {
  const items = await readLog<OutboxItem>(store, outboxKey({ account, chat: conversation.id, lane: "turns" }));
  return items.filter((item) => item.conversation.threadId === conversation.threadId).length;
}

export function readCommandReplies(store: Store, account: string, chat: string): Promise<OutboxItem[]> {
  return readLog(store, outboxKey({ account, chat, lane: "commands" }));
}

/** Whether the item that a piece is of is still the first in its lane. A piece's id starts with its item's. */
export async function isUpNext(store: Store, account: string, chat: string, pieceId: string): Promise<boolean> {
  const firsts = LANES.map((lane) => readLog<OutboxItem>(store, outboxKey({ account, chat, lane }), { limit: 1 }));
  return (await Promise.all(firsts)).flat().some(({ id }) => pieceId.startsWith(id));
}

/** The next message of a chat's outbox. Its commits fail if another process has moved on in the meantime. */
export interface OutboxHead {
  item: OutboxItem;
  piecesSent: number;
  /** A tool bubble of a turn that has since been stopped. */
  isStale: boolean;
  /** Whether there was nothing else when it was read. */
  isLast: boolean;
  markSent(pieces: number, alongside: Change[]): Promise<boolean>;
  /** It counts as sent, unless `alongside` lists it as undelivered. */
  remove(alongside?: Change[]): Promise<boolean>;
}

export async function readHead(store: Store, account: string, chat: string): Promise<OutboxHead | undefined> {
  const record = outboxCursorKey({ account, chat });
  const peek = (lane: Lane) => readLog<OutboxItem>(store, outboxKey({ account, chat, lane }), { limit: 2 });
  const [fields, turns, commands] = await Promise.all([store.get(record), peek("turns"), peek("commands")]);

  const [ofTurn, ofCommand] = [turns[0], commands[0]];
  const turnGoesFirst = ofTurn && (!ofCommand || (ofTurn.kind !== "tool" && ofTurn.atMs < ofCommand.atMs));
  const [lane, item] = turnGoesFirst ? (["turns", ofTurn] as const) : (["commands", ofCommand] as const);
  if (!item) return undefined;

  const log = outboxKey({ account, chat, lane });
  const stoppedAtMs = Number(fields[stoppedField(item.conversation)] ?? 0);
  let cursor = fields[lane] ?? null;
  const advance = (mark: string, changes: Change[]) => {
    const guards = [{ record, field: lane, equals: cursor }];
    cursor = `${item.id} ${mark}`;
    return store.commit({ guards, changes: [{ op: "set", record, fields: { [lane]: cursor } }, ...changes] });
  };

  return {
    item,
    piecesSent: cursor?.startsWith(item.id) ? Number(cursor.slice(item.id.length)) : 0,
    // A stop that a clock set back has left in the future says nothing about the turns since.
    isStale: item.kind === "tool" && item.atMs < stoppedAtMs && stoppedAtMs <= store.now(),
    isLast: turns.length + commands.length === 1,
    markSent: (pieces, alongside) => advance(String(pieces), alongside),
    remove: (alongside = []) =>
      advance("done", [
        ...noteFate(item, { kind: "sent" }),
        { op: "shift", log, count: 1 },
        { op: "unindex", index: outboxesKey({ account, lane }), member: chat, ifEmpty: log },
        ...alongside,
      ]),
  };
}
