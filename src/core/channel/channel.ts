import type { Logger } from "../../base/logging/logger.js";
import type { RichText } from "../../base/markdown/rich-text.js";
import type { OwnStorage } from "../storage.js";
import type {
  Attachment,
  Conversation,
  Deletion,
  EarlierMessage,
  Feedback,
  InboundMessage,
  OutboundMessage,
  Preview,
  Receipt,
} from "./messages.js";
import type { ChannelSettings } from "./settings.js";

/** A directive or a command, for a platform's own menu. */
export interface MenuItem {
  /** Lower-case letters, digits and `_`. */
  name: string;
  /** By language, such as `en`, which is always there. */
  descriptions: Readonly<Record<string, string>>;
  /** The words that may follow the name. */
  choices: readonly string[];
  /** Whether any text may follow it. */
  takesText: boolean;
}

export type HttpHandler = (request: Request) => Promise<Response>;

export interface ChannelContext {
  /**
   * Resolves once the message is stored, or refused by the access rules. Acknowledge the platform only then.
   * Several calls may be under way; those for one conversation take effect in the order they were made.
   */
  receive(message: InboundMessage): Promise<Receipt>;
  /** Takes deleted messages out of the model's view. It keeps its order among the calls to `receive`. */
  forget(deletion: Deletion): Promise<void>;
  /**
   * Records a rating with the turn whose answer it is on, in place of that person's earlier one. It does nothing for a
   * message that is no answer of the last two days, or for someone who may not chat there. A repeat is harmless.
   *
   * @example await rate({ conversation, messageId, sender: { id: "123" }, rating: "up" });
   */
  rate(feedback: Feedback): Promise<void>;
  /** Reports a lost connection. Natter calls `stop`, then `start` again unless the error is final. */
  fail(error: unknown): void;
  /**
   * Has `fetchMissed` run again, as it does after each `start`. For an SDK that reconnected by itself, with a gap.
   * With `maxThreads`, for a brief gap, no first contact is looked for and only that many of the latest threads are
   * read now. Each other one is read when it is next written in.
   */
  catchUp(options?: { maxThreads?: number }): void;
  /**
   * Answers every request to this account's path until the channel stops, whatever its method, so `handle` can answer a
   * platform's verification by GET. Resolves with the local URL that the requests must reach.
   */
  serveWebhook(handle: HttpHandler): Promise<string>;
  /**
   * This account's own data in the bot's store, by whose it is. A `person` is named as `telegram:123`.
   *
   * @example await storage("bot").set("sync token", token);
   */
  storage: OwnStorage<Conversation>;
  menu: readonly MenuItem[];
  log: Logger;
}

export interface MissedQuery {
  conversation: Conversation;
  /** The id of the last message that was accepted or ignored there. With `findConversations`, empty if there was none. */
  afterId: string;
  /** Anything older than this is left unanswered. */
  sinceMs: number;
  signal: AbortSignal;
  /** Resolves when someone writes there. Where reading is rationed, this read should then go before the others. */
  awaited?: Promise<void>;
}

/**
 * What `readThread` is asked for.
 *
 * @example
 * const readThread = ({ conversation, beforeId, limit, signal }: ThreadQuery) =>
 *   platform.history(conversation.threadId, { before: beforeId, limit, signal });
 */
export interface ThreadQuery {
  conversation: Conversation;
  /** The id of the message that called the bot in. That one and later ones are left out. */
  beforeId: string;
  /** The most replies to give, the latest ones. It may be 0. */
  limit: number;
  signal: AbortSignal;
}

/**
 * What `rolesOf` is asked about.
 *
 * @example
 * const rolesOf = async ({ conversation, senderId, signal }: RoleQuery) =>
 *   (await platform.admins(conversation.id, signal)).includes(senderId) ? ["admin"] : [];
 */
export interface RoleQuery {
  conversation: Conversation;
  senderId: string;
  /** The roles that the configuration names. No other matters. */
  among: readonly string[];
  signal: AbortSignal;
}

export interface LeadQuery {
  /** People who may chat, and with whom no direct chat is known. For a platform that cannot list a bot's own. */
  personIds: readonly string[];
  /** The ids under `groups`, which may be those of servers too. */
  groupIds: readonly string[];
  /** A conversation that has been quiet since then can be left out. */
  sinceMs: number;
  signal: AbortSignal;
}

/** A conversation in which something may have been said while the bot was away. */
export interface Lead {
  conversation: Conversation;
  /** Of a direct chat, whose it is. */
  personId?: string;
  /** Saves a request if the bot has seen that message. */
  lastMessageId?: string;
  /** When the bot became a member. What is older is left unanswered. */
  joinedAtMs?: number;
}

export interface Format {
  /** The most UTF-16 units in one message. */
  maxLength: number;
  render(content: RichText): string;
  /**
   * Whether `render` turns a span of the kind `mention` into a ping. Left out, it gets those names as plain text.
   *
   * @example wrap: (style, content) => (style.kind === "mention" ? `<@${style.id}>` : content)
   */
  mentions?: boolean;
  /** For a platform that does not count its markup towards `maxLength`: whether this piece is small enough. */
  fits?(content: RichText): boolean;
}

/**
 * What a platform takes in one message.
 *
 * @example
 * const files: FileLimits = { maxBytes: 10_000_000, maxPerMessage: 10 };
 */
export interface FileLimits {
  /** For all of a message's files together, and so for any one. */
  maxBytes: number;
  /** Defaults to 1. A voice note always goes alone. */
  maxPerMessage?: number;
  /** In UTF-16 units, without markup. A longer caption goes first, as a message of its own. Defaults to what `format` allows. */
  maxCaptionLength?: number;
}

export interface Rate {
  perSecond: number;
  burst: number;
}

/** A `server` holds groups. `directChat` is for a platform where such a chat has an id besides its person's. */
export type IdKind = "person" | "group" | "server" | "directChat" | "role";

export interface IdShape {
  pattern: RegExp;
  /** Follows "Give" in an error: `a group's id, such as -1001234567890`. */
  description: string;
}

/** One account on one platform: transport and markup. Access, duplicates, splitting and retries are Natter's job. */
export interface Channel {
  /** Such as `telegram`. It is how configuration names the channel and its users: `telegram:123`. */
  id: string;
  /** Tells apart several bots on one platform. Defaults to `default`. */
  accountId?: string;
  /** Who may chat. Left out, strangers must pair and groups are closed. */
  settings?: ChannelSettings;
  /**
   * What the ids that name a chat look like. One that fits none is refused as a target, in a binding and under `groups`.
   * Left out, any id is taken.
   */
  idShapes?: { person: IdShape; group: IdShape } & Partial<Record<IdKind, IdShape>>;
  /** What every sender's id looks like. A name that is configured in place of one then gets a warning. */
  personIdShape?: RegExp;
  /** Whether only people whom the operator has let in can reach it, so that `"*"` in `allowFrom` admits no stranger. */
  local?: boolean;
  /** Whether all that it posts is on public record. It is then sent no Thinking, bubble, trace or notice about a budget. */
  isPublic?: boolean;
  /** Values to keep out of logs and chats. The first is the one that identifies the account. */
  secrets?: readonly string[];
  /** The public address that it tells the platform to call. Two accounts with the same one are refused. */
  webhookUrl?: string;
  /** Whether it will call `serveWebhook`, which shows that the outside can reach the gateway. `webhookUrl` implies it. */
  usesWebhook?: boolean;
  format: Format;
  /** Says that `send` takes `files`. Left out, the chat gets a sentence in place of each file. */
  files?: FileLimits;
  /**
   * The platform's published limits: on sending to one chat, on sending at all, and on updating drafts at all.
   * Without `thread`, a thread counts towards the limit of its chat.
   */
  rates?: { direct?: Rate; group?: Rate; thread?: Rate; overall?: Rate; drafts?: Rate };
  /** For a platform that keeps `/` for itself: this starts a directive too, and the bot's own messages suggest it. */
  commandPrefix?: "!";

  /** Resolves once connected. If it rejects, it is tried again unless the error is a final `NatterError`. */
  start(context: ChannelContext): Promise<void> | void;
  /**
   * Sends one message that fits the format. A rejection is retried for as long as it takes, but for a `NatterError`
   * that is not `retryable`: with the code `markup_rejected` the text goes again as plain, and otherwise it is set aside.
   */
  send(message: OutboundMessage): Promise<{ messageId?: string } | undefined> | undefined;
  stop?(): Promise<void> | void;

  /** For `natter doctor`: tries the credentials and resolves with the bot's name. It must not disturb a running bot. */
  check?(signal: AbortSignal): Promise<string>;
  /** For a platform whose slash commands also come from chats that the bot is not in. Asked before one calls a model. */
  canPost?(conversation: Conversation): Promise<boolean>;
  /** Whether `replyToId` has any effect there. Defaults to true. */
  canReply?(conversation: Conversation): boolean;
  /** Fetches an attachment. A worker may call this without `start`. Natter limits how much of the body it reads. */
  download?(attachment: Attachment, signal: AbortSignal): Promise<Response>;
  /** For `natter doctor`: names the platform's setting that hides from the bot what is said in groups, if one does. */
  checkGroups?(signal: AbortSignal): Promise<string | undefined>;
  /** The message that a thread hangs from, and then its replies, oldest first. A worker may call this without `start`. */
  readThread?(query: ThreadQuery): Promise<EarlierMessage[]>;
  /**
   * The ids of a person's roles in a group. It is asked for each message whose sender has no `roles`, if the configuration
   * names any there, so keep answers in `LookUps`. A worker may call this without `start`.
   */
  rolesOf?(query: RoleQuery): Promise<readonly string[]>;
  /** For a platform that does not redeliver: what was said in a known conversation meanwhile, oldest first. */
  fetchMissed?(query: MissedQuery): Promise<InboundMessage[]>;
  /**
   * Lets `fetchMissed` reach a first contact too. Give the likeliest first, as only so many are read.
   * Natter leaves out those that it knows, and those that its access rules close.
   */
  findConversations?(query: LeadQuery): AsyncIterable<Lead>;

  /** Shows that the bot is at work. Called every few seconds, as far as `rates` leave room; a failure is ignored. */
  showTyping?(conversation: Conversation, signal: AbortSignal): Promise<unknown>;
  /** For a platform that limits typing apart from messages: it does not count towards `rates`, and the channel paces it. */
  pacesTyping?: boolean;
  /** Text that is still being written. Each preview replaces the last, and the next message removes it. */
  preview?: {
    isAvailable(conversation: Conversation): boolean;
    show(preview: Preview): Promise<unknown> | undefined;
    /** Removes a preview whose turn has ended with no message to do that. */
    clear?(conversation: Conversation, signal: AbortSignal): Promise<unknown>;
  };
  /** Where there is no `preview`, these let an answer stream as a real message. They fail as `send` does. */
  drafts?: {
    /** Succeeds also if the text is the same as before. It removes any buttons that `message` lacks. */
    edit(messageId: string, message: OutboundMessage): Promise<unknown>;
    delete(messageId: string, conversation: Conversation, signal: AbortSignal): Promise<unknown>;
  };
}

/** Declares a way to reach the bot. `channelContract` in `natter/testing` checks one. */
export function defineChannel(channel: Channel): Channel {
  return channel;
}
