// The part of the Chat SDK's interfaces that the bridge uses. They are declared here because each adapter pins its own
// version of the `chat` package, and the types of two versions do not fit each other.

export interface SdkAuthor {
  userId: string;
  userName: string;
  fullName: string;
  isBot: boolean | "unknown";
  isMe: boolean;
  isSystem?: boolean;
}

export interface SdkAttachment {
  type: "image" | "file" | "video" | "audio";
  name?: string;
  mimeType?: string;
  size?: number;
  url?: string;
  data?: Buffer | Blob;
  fetchData?(): Promise<Buffer | ArrayBuffer>;
  fetchMetadata?: Record<string, string>;
}

/** A node of a Markdown syntax tree. */
export interface SdkNode {
  type: string;
  value?: string;
  url?: string;
  children?: SdkNode[];
}

export interface SdkMessage {
  id: string;
  text: string;
  formatted: SdkNode;
  /** As the platform sent it. */
  raw: unknown;
  author: SdkAuthor;
  metadata: { dateSent: Date; edited: boolean; editedAt?: Date };
  attachments: SdkAttachment[];
  isMention?: boolean;
  replyTo?: SdkMessage;
}

export interface SdkCard {
  type: "card";
  children: (
    | { type: "text"; content: string }
    | { type: "actions"; children: { type: "button"; id: string; label: string }[] }
  )[];
}

export type SdkPostable = ({ raw: string } | { markdown: string } | { card: SdkCard }) & {
  files?: { data: Blob; filename: string; mimeType: string }[];
};

export interface SdkWebhookOptions {
  waitUntil?(task: Promise<unknown>): void;
}

export interface SdkLogger {
  child(prefix: string): SdkLogger;
  debug(message: string): void;
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

/** Any adapter of the Chat SDK, such as what `createTelegramAdapter` returns. */
export interface ChatSdkAdapter {
  readonly name: string;
  readonly userName: string;
  readonly botUserId?: string;
  /** Set where the platform has no history to read. */
  readonly persistThreadHistory?: boolean;
  initialize(host: unknown): Promise<void>;
  disconnect?(): Promise<void>;
  handleWebhook(request: Request, options?: SdkWebhookOptions): Promise<Response>;
  channelIdFromThreadId(threadId: string): string;
  isDM?(threadId: string): boolean;
  openDM?(userId: string): Promise<string>;
  postMessage(threadId: string, message: SdkPostable): Promise<{ id: string }>;
  reply?(threadId: string, messageId: string, message: SdkPostable): Promise<{ id: string }>;
  postEphemeral?(threadId: string, userId: string, message: SdkPostable): Promise<unknown>;
  editMessage(threadId: string, messageId: string, message: SdkPostable): Promise<unknown>;
  deleteMessage(threadId: string, messageId: string): Promise<void>;
  startTyping(threadId: string): Promise<void>;
  fetchMessages(
    threadId: string,
    options?: { limit?: number; direction?: "forward" | "backward" },
  ): Promise<{ messages: SdkMessage[] }>;
  rehydrateAttachment?(attachment: SdkAttachment): SdkAttachment;
}
