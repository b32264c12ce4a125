import type { RichText } from "../../base/markdown/rich-text.js";
import { keyOf } from "../../storage/backend.js";

export interface Conversation {
  /** The platform's id for the chat. Access rules for a group name this id. */
  id: string;
  /** In a `thread` the bot goes on answering once it has joined. A forum topic is a `group` with a `threadId`. */
  kind: "direct" | "group" | "thread";
  threadId?: string;
  /** The server that holds a group. Access rules may name it, to cover all its groups. */
  parentId?: string;
}

/** The key of a place, which is a chat or one thread in it. It tells a chat apart from each of its threads. */
export const placeOf = ({ id, threadId }: Conversation) => keyOf(id, threadId ?? "");

export interface Sender {
  /** The platform's lasting id. Never a display name. */
  id: string;
  name?: string;
  /** Their handle, without the `@`. An operator can search for it. */
  username?: string;
  /** The client's language, such as `fa` or `en-GB`. */
  language?: string;
  /** Such as `Europe/Berlin`, where the platform tells. A zone that the person has set with `/timezone` comes first. */
  timeZone?: string;
  /** Another program. It is never answered, but what it says in a group is kept for the next question. */
  isBot?: boolean;
  /** Set only by a channel that can vouch for it, as the gateway can for an admin's token. */
  isOwner?: boolean;
  /** The ids of their roles in this group or server, if the message tells. Otherwise the channel's `rolesOf` is asked. */
  roles?: readonly string[];
}

export interface Attachment {
  /** What the channel's `download` needs to fetch it, perhaps later and in another process. It is stored, so no secret. */
  ref: string;
  name?: string;
  mediaType?: string;
  sizeBytes?: number;
}

/**
 * What a group is called, as its members see it.
 *
 * @example
 * const chat: ChatDetails = { name: "support", topic: "Printers and laptops" };
 */
export interface ChatDetails {
  name?: string;
  topic?: string;
  /** The title of the thread, the forum post or the forum topic. */
  threadName?: string;
}

/**
 * Who wrote the words that a message quotes or forwards, and when, as far as the platform tells.
 *
 * @example
 * const forwardedFrom: Source = { senderId: "123", senderName: "Dana", sentAtMs: original.timeMs };
 */
export interface Source {
  /** The original's id, if it is in this chat. If it is deleted later, the copy and its files leave the model's view too. */
  id?: string;
  senderId?: string;
  senderName?: string;
  sentAtMs?: number;
  /** The bot itself wrote them. */
  isOwn?: boolean;
}

/**
 * Something that was said in a thread before the bot was called into it.
 *
 * @example
 * const first: EarlierMessage = { id: "40", sender: { id: "123" }, text: "It jams.", sentAtMs: post.timeMs };
 */
export interface EarlierMessage extends Pick<InboundMessage, "id" | "sender" | "text" | "attachments"> {
  sentAtMs: number;
  /** The bot itself said it. */
  isOwn?: boolean;
}

export interface InboundMessage {
  /** The platform's id for the message within its conversation. */
  id: string;
  /** The same whenever the platform delivers this message again. Defaults to the conversation's id with `id`. */
  deliveryId?: string;
  conversation: Conversation;
  /** A new thread for the turn that it leads to. Commands and stored directives still act on `conversation`. */
  answerIn?: Conversation;
  chat?: ChatDetails;
  sender: Sender;
  /** Defaults to when it is received. */
  sentAtMs?: number;
  /**
   * Makes it a new version of the message with this `id`, which was sent at `sentAtMs`. It replaces one that is still
   * waiting, and is answered if it adds a forgotten mention. It starts no other turn.
   */
  editedAtMs?: number;
  /** As typed. Code and quotations must be in Markdown, so that directives inside them stay text. */
  text: string;
  /** The name that follows `@` when people mention this bot. */
  botName?: string;
  /** Whether it mentions the bot or replies to it. This matters only in groups. */
  addressed?: boolean;
  /** Someone else's words. The model is told so, and they are `verbatim`. */
  forwarded?: boolean;
  forwardedFrom?: Source;
  /** For text that was not typed at the bot: nothing in it is a directive or a command. */
  verbatim?: boolean;
  /** Nobody is there to answer a question, so a tool call that needs approval is refused at once. */
  unattended?: boolean;
  /** The ids of the people whom its text mentions, without the bot. */
  mentionedIds?: string[];
  /** The message that this one replies to. Its files reach the model if this one asks something and has none itself. */
  quote?: Source & {
    text: string;
    attachments?: Attachment[];
    /** If the quoted message is a forward, the id of whoever put it in this chat. */
    postedById?: string;
  };
  attachments?: Attachment[];
  /** Messages that share this, as the photos of an album do, are answered as one. */
  bundleId?: string;
  /**
   * For a platform that cuts a long text into several messages: this one is long enough to be such a part, so its
   * sender's next one is joined to it if that comes at once. With `likely`, its turn waits a moment for the rest.
   */
  cut?: "maybe" | "likely";
  /** `text` stands for a button press or a slash command, so it must never reach the model as something said. */
  native?: boolean;
}

/**
 * Messages that have been deleted on the platform.
 *
 * @example
 * const deletion: Deletion = { conversation, messageIds: ["41"], senderId: "123" };
 * await context.forget(deletion);
 */
export interface Deletion {
  conversation: Conversation;
  messageIds: string[];
  /** Who wrote them, if the platform tells. In a direct chat, only a channel with `fetchMissed` may leave it out. */
  senderId?: string;
}

/**
 * What somebody thought of an answer.
 *
 * @example
 * const ratings: Record<string, Rating> = { like: "up", dislike: "down" };
 */
export type Rating = "up" | "down";

/**
 * The rating that an emoji stands for, in any skin tone.
 *
 * @example
 * const rating = ratingOf(reaction.emoji);
 * if (rating) await context.rate({ conversation, messageId, sender, rating });
 */
export function ratingOf(emoji: string): Rating | undefined {
  return emoji.startsWith("👍") ? "up" : emoji.startsWith("👎") ? "down" : undefined;
}

/**
 * A thumbs-up or a thumbs-down on a message.
 *
 * @example
 * const feedback: Feedback = { conversation, messageId: "42", sender: { id: "123" }, rating: "up" };
 * await context.rate(feedback);
 */
export interface Feedback {
  /** The chat that holds the message. Its thread need not be named. */
  conversation: Conversation;
  /** As `send` returned it. */
  messageId: string;
  sender: Sender;
  rating: Rating;
  /** The person has taken this rating back. */
  isRemoved?: boolean;
}

export interface Receipt {
  /** Whether a reply with this message's id as its `causeId` is on its way. */
  hasReply: boolean;
  /** Why a `native` message was turned down. Show it to its sender alone, as it is sent nowhere else. */
  refusal?: string;
  /** Resolves once the session has nothing left to answer, or awaits an approval, and the conversation nothing left to send. */
  settled(): Promise<void>;
}

/** Only a channel that declares `files` is sent a `file`. A `post` comes from a program or a hook, and answers nobody. */
export type MessageKind = "answer" | "thinking" | "tool" | "trace" | "notice" | "file" | "post";

/**
 * A file to send to a chat.
 *
 * @example
 * const report: NewFile = { name: "march.csv", bytes: Buffer.from(csv), caption: "Tickets in **March**" };
 */
export interface NewFile {
  /** What the person sees it as, such as `chart.png`. */
  name: string;
  bytes: Uint8Array | AsyncIterable<Uint8Array>;
  /** In Markdown. */
  caption?: string;
  /** Defaults to what the bytes or the name show. */
  mediaType?: string;
  /** Shows it as a voice note. Opus in an Ogg file plays on every platform. */
  voice?: boolean;
  /** How long a voice note is. */
  durationMs?: number;
}

export interface FileFacts {
  /** It has no folders, quotation marks or control characters. */
  name: string;
  mediaType: string;
  /** How to show it. An `image` is a PNG, JPEG, GIF or WebP. */
  kind: "image" | "voice" | "document";
  durationMs?: number;
}

/**
 * A file that a channel is to send.
 *
 * @example
 * const attach = (form: FormData, { blob, name }: OutboundFile) => form.append("file", blob, name);
 */
export interface OutboundFile extends FileFacts {
  /** Its bytes, which are read from disk as they are used. */
  blob: Blob;
}

export interface Button {
  label: string;
  /** Pass this back as the text of a `native` message from whoever presses it. */
  command: string;
}

/**
 * What a draft is made from, for a channel that renders drafts itself.
 *
 * @example
 * const textOf = ({ markdown, tool }: DraftSource) => (tool ? `${markdown}\n\n${tool}` : markdown);
 */
export interface DraftSource {
  /** All that the model has written so far. Nothing in it is escaped. */
  markdown: string;
  /** What the running tool is doing, in plain text. */
  tool?: string;
}

export interface OutboundMessage {
  /** The same if this message is sent again after a crash, for platforms that can drop repeats. */
  id: string;
  conversation: Conversation;
  kind: MessageKind;
  /** What `format.render` made, unless `plain` is set. */
  text: string;
  /** The platform refused the markup, so `text` has none and must show as it is. */
  plain: boolean;
  /** What `text` was made from, for a platform that can draw its tables or formulas. No draft or `plain` message has it. */
  content?: RichText;
  /** Marks the draft of an answer, for a platform that streams by appending. */
  draft?: DraftSource;
  /** Makes it a native reply. A model may have made the id up, so if it is no message, send without it. */
  replyToId?: string;
  /** On the first message that answers a directive or a command: the id of the message that held it. */
  causeId?: string;
  /** The ids of the people whom it is meant to ping. It must ping nobody else. */
  mentions?: readonly string[];
  /** At most 24. Leave out any that the platform cannot carry. */
  buttons?: readonly Button[];
  /** Within the channel's `files` limits, and all of one kind. `text` is their caption, and empty if there is none. */
  files?: readonly OutboundFile[];
  signal: AbortSignal;
}

export interface Preview {
  /** The same for every preview of one turn. */
  id: string;
  conversation: Conversation;
  kind: "answer" | "thinking";
  /** What `format.render` made. */
  text: string;
  signal: AbortSignal;
}
