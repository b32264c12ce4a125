import type { Logger } from "../logging/logger.js";
import type { RichText } from "../markdown/rich-text.js";
import type { ChannelSettings } from "./settings.js";

export interface Conversation {
  /** The platform's id for the chat. Access rules for a group name this id. */
  id: string;
  /** In a `thread` the bot goes on answering once it has joined. A forum topic is a `group` with a `threadId`. */
  kind: "direct" | "group" | "thread";
  threadId?: string;
}

export interface Sender {
  /** The platform's lasting id. Never a display name. */
  id: string;
  name?: string;
  /** The client's language, such as `fa` or `en-GB`. */
  language?: string;
  isBot?: boolean;
  /** Set only by a channel that can vouch for it, as the local terminal can. */
  isOwner?: boolean;
}

export interface InboundMessage {
  /** The platform's id for the message within its conversation. */
  id: string;
  /** The same whenever the platform delivers this message again. Defaults to the conversation's id with `id`. */
  deliveryId?: string;
  conversation: Conversation;
  sender: Sender;
  /** As typed. Code and quotations must be in Markdown, so that directives inside them stay text. */
  text: string;
  /** The name that follows `@` when people mention this bot. */
  botName?: string;
  /** Whether it mentions the bot or replies to it. This matters only in groups. */
  addressed?: boolean;
  /** A forwarded message is someone else's words, so it holds no directives. */
  forwarded?: boolean;
  /** The message that this one replies to. */
  quote?: { text: string; senderName?: string };
  /** Whether it came with a file, a photo or a voice note. */
  hasAttachment?: boolean;
}

export interface Receipt {
  /** Resolves once the session has nothing left to answer and the conversation nothing left to send. */
  settled(): Promise<void>;
}

export interface ChannelContext {
  /**
   * Resolves once the message is stored, or refused by the access rules. Acknowledge the platform only then.
   * Several calls may be under way; those for one conversation take effect in the order they were made.
   */
  receive(message: InboundMessage): Promise<Receipt>;
  /** Reports a lost connection. Natter calls `stop`, then `start` again unless the error is final. */
  fail(error: unknown): void;
  log: Logger;
}

export type MessageKind = "answer" | "thinking" | "tool" | "trace" | "notice";

export interface OutboundMessage {
  /** The same if this message is sent again after a crash, for platforms that can drop repeats. */
  id: string;
  conversation: Conversation;
  kind: MessageKind;
  /** What `format.render` made, unless `plain` is set. */
  text: string;
  /** The platform refused the markup, so `text` has none and must be sent as it is. */
  plain: boolean;
  replyToId?: string;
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

export interface Format {
  /** The most UTF-16 units in one message. */
  maxLength: number;
  render(content: RichText): string;
  /** For a platform that does not count its markup towards `maxLength`: whether this piece is small enough. */
  fits?(content: RichText): boolean;
}

export interface Rate {
  perSecond: number;
  burst: number;
}

/** One account on one platform: transport and markup. Access, duplicates, splitting and retries are Natter's job. */
export interface Channel {
  /** Such as `telegram`. It is how configuration names the channel and its users: `telegram:123`. */
  id: string;
  /** Tells apart several bots on one platform. Defaults to `default`. */
  accountId?: string;
  /** Who may chat. Left out, strangers must pair and groups are closed. */
  settings?: ChannelSettings;
  /** Whether it serves only the operator's own machine, and so needs no advice about owners. */
  local?: boolean;
  /** Values to keep out of logs and chats. */
  secrets?: readonly string[];
  format: Format;
  /** The platform's published limits on sending. */
  rates?: { direct?: Rate; group?: Rate; overall?: Rate };

  /** Resolves once connected. If it rejects, it is tried again unless the error is a final `NatterError`. */
  start(context: ChannelContext): Promise<void> | void;
  /**
   * Sends one message that fits the format. A rejection is retried for as long as it takes, but for a `NatterError`
   * that is not `retryable`: with the code `markup_rejected` the text goes again as plain, and otherwise it is set aside.
   */
  send(message: OutboundMessage): Promise<unknown> | undefined;
  stop?(): Promise<void> | void;

  /** Shows that the bot is at work. Called every few seconds; a failure is ignored. */
  showTyping?(conversation: Conversation, signal: AbortSignal): Promise<unknown>;
  /** Text that is still being written. Each preview replaces the last, and the next message removes it. */
  preview?: {
    isAvailable(conversation: Conversation): boolean;
    show(preview: Preview): Promise<unknown> | undefined;
  };
}

export function defineChannel(channel: Channel): Channel {
  return channel;
}
