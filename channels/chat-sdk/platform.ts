import type {
  Channel,
  ChannelContext,
  Conversation,
  Feedback,
  FileLimits,
  Format,
  InboundMessage,
} from "natter/plugin-sdk";
import type { ChatSdkAdapter, SdkAuthor, SdkLogger, SdkMessage } from "./adapter.js";

/** What an adapter does not tell about its platform. Each default is the one that loses nothing anywhere. */
export interface Abilities extends Pick<Channel, "rates" | "secrets" | "commandPrefix" | "isPublic"> {
  /** Whether the adapter can edit and delete messages. Answers then stream as drafts, and used buttons are removed. */
  canEdit?: boolean;
  /** Says that the adapter sends files. Some drop them without a word, so by default the chat is told that it cannot. */
  files?: FileLimits;
  /** How many buttons a message can have. A message with more has none. Defaults to 24. */
  maxButtons?: number;
  /** Text of up to this length shares a message with its buttons. Otherwise they follow in one of their own. */
  maxButtonTextLength?: number;
  /** For a platform on which a bot may write to a person only for so long after that person's last message. */
  replyWindowMs?: number;
}

/** Something that a person did, as the adapter reports it. */
export interface Happening {
  threadId: string;
  user: Pick<SdkAuthor, "userId">;
  raw: unknown;
}

/** An emoji that was put on a message, or taken off it. */
export interface Reaction {
  messageId: string;
  /** By the Chat SDK's name for it, and by the platform's. */
  emoji: { name: string };
  rawEmoji: string;
  added: boolean;
  raw: unknown;
}

export type Thumb = Pick<Feedback, "messageId" | "rating" | "isRemoved">;

type OwnMethods = Pick<Channel, "check" | "download" | "readThread" | "fetchMissed" | "findConversations">;

/** An adapter, and whatever replaces the bridge's own way of doing things on its platform. */
export interface Dialect extends OwnMethods {
  adapter: ChatSdkAdapter;
  /** Where something happened, or `undefined` to ignore it. A direct chat must have its person's id. */
  locate?(happening: Happening): Conversation | undefined;
  /** The reverse of `locate`, for a group. `known` is the adapter's id for the chat, if a message has come from there. */
  threadIdOf?(conversation: Conversation, known: string | undefined): string;
  /** Corrects and completes what the bridge has read from a message. */
  read?(message: SdkMessage): Partial<InboundMessage>;
  /** The ratings that a reaction gives or takes back. */
  readReaction?(reaction: Reaction): Thumb[];
  /** Sees each request. Nothing in it is verified until `handle` has answered with a success. */
  aroundWebhook?(request: Request, handle: WebhookHandler, context: ChannelContext): Promise<Response>;
  /** Finds the id of a person, as its first group, in those keys of the adapter's state that are erased with them. */
  personInKey?: RegExp;
  /** The keys that do not tell whose they are, and whose value is the id of the person with whom they are erased. */
  personInValue?: RegExp;
  /** The keys that the adapter can do without after a restart. They are never stored. */
  keptInMemory?: RegExp;
}

export type WebhookHandler = (request: Request) => Promise<Response>;

/** A platform as the bridge knows it before its adapter is loaded. */
export interface Platform extends Abilities, Pick<Channel, "id" | "idShapes" | "webhookUrl"> {
  /** As people write it, for errors. */
  name: string;
  format: Format;
  /** Whether `format` writes the platform's own markup, and not Markdown for the adapter to convert. */
  hasOwnMarkup?: boolean;
  /** `backfill` needs a dialect with `fetchMissed` and `findConversations`, and `check` one with `check`. */
  features: readonly ("typing" | "replies" | "history" | "backfill" | "check")[];
  /** For a platform that limits typing apart from messages: how long it shows for. */
  typingLastsMs?: number;
  /** Called on first use, and again if it fails. Give the adapter this logger. */
  load(logger: SdkLogger): Promise<Dialect>;
}
