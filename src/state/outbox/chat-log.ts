import type { Address } from "../../core/channel/account.js";
import type { Button, InboundMessage, MessageKind, Rating } from "../../core/channel/messages.js";
import { appendTo, type Change, type Page, readKept, type Store } from "../../storage/backend.js";
import { chatListKey, chatLogKey, chatTitleKey } from "./keys.js";
import type { StoredFile } from "./stored-file.js";
import { WEB_ACCOUNT, webChatId } from "./web-address.js";

/** Where in a transcript an answer stands. */
export interface AnswerEntry {
  session: string;
  position: number;
}

/** Show the parts in this order. Only `markdown` is Markdown. */
export interface ChatMessage {
  /** Counts from 1 in each chat, with no gaps. */
  seq: number;
  /** For the person's own message, its idempotency key. */
  id: string;
  atMs: number;
  kind: MessageKind | "user";
  text?: string;
  markdown?: string;
  code?: string;
  footer?: string;
  buttons?: readonly Button[];
  /** What the person sent. `chat.file` fetches the bytes, for as long as the upload is kept. */
  attachments?: { ref?: string; name?: string; mediaType?: string; sizeBytes?: number }[];
  /** What the bot sent. `chat.file` fetches the bytes. */
  files?: StoredFile[];
  /** On the notice that says why an answer is missing or incomplete, for the reasons that a client may act on. */
  endedBy?: "length" | "refusal" | "step_limit";
  /** Of an answer, its place in a transcript. `chat.rate` takes only a message that has one. */
  entry?: AnswerEntry;
  /** In `chat.history`, the rating that the caller has given it. */
  rating?: Rating;
  replyToId?: string;
  /** The idempotency key of the directive, command or press that this answers. */
  causeId?: string;
}

/**
 * A web chat has no platform to keep what was said, so its outbox is a log that is never emptied. A reply is in it
 * exactly once, by the commit that made it, and its position there is the number that a client catches up from.
 */
export const hasChatLog = ({ account }: Address) => account === WEB_ACCOUNT;

export function addToChatLog({ conversation }: Address, messages: readonly Omit<ChatMessage, "seq">[]): Change {
  return appendTo(chatLogKey({ chat: conversation.id }), messages);
}

/** The person's own side of the chat. A button press is not something they said. */
export function echoToChatLog(to: Address, { id, text, native, attachments }: InboundMessage, atMs: number): Change[] {
  if (!hasChatLog(to) || native) return [];
  const files = attachments?.length ? [...attachments] : undefined;
  return [addToChatLog(to, [{ kind: "user", id, atMs, text, attachments: files }])];
}

/** Starts at the oldest message that is kept, if `page.from` has been trimmed. */
export async function readChatLog(store: Store, chat: string, page: Required<Page>): Promise<ChatMessage[]> {
  const { from, values } = await readKept<Omit<ChatMessage, "seq">>(store, chatLogKey({ chat }), page);
  return values.map((message, i) => ({ ...message, seq: from + i + 1 }));
}

export async function readChatMessage(store: Store, chat: string, seq: number): Promise<ChatMessage | undefined> {
  const [message] = await readChatLog(store, chat, { from: seq - 1, limit: 1 });
  return message?.seq === seq ? message : undefined;
}

/** Drops the messages up to and including `seq`. */
export const trimChatLog = (chat: string, seq: number): Change => ({
  op: "trim",
  log: chatLogKey({ chat }),
  before: seq,
});

export const chatLogLength = (store: Store, chat: string) => store.length(chatLogKey({ chat }));

export function markChatUsed(store: Store, user: string, name: string): Promise<boolean> {
  return store.commit({ changes: [{ op: "index", index: chatListKey({ user }), member: name, score: -store.now() }] });
}

/** The names of a person's web chats, the most recently used first. */
export function recentChats(store: Store, user: string, page: Page): Promise<string[]> {
  return store.members(chatListKey({ user }), page);
}

/** An empty title gives the chat back the one that it had by itself. */
export function saveChatTitle(store: Store, user: string, name: string, title: string): Promise<boolean> {
  const record = chatTitleKey({ chat: webChatId(user, name) });
  return store.commit({ changes: [{ op: "set", record, fields: { title: title || null } }] });
}

export async function readChatTitle(store: Store, chat: string): Promise<string | undefined> {
  return (await store.get(chatTitleKey({ chat }))).title;
}
