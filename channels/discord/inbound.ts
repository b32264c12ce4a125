import { type APIMessage, type APIUser, ChannelType, MessageType, SnowflakeUtil } from "discord.js";
import type { ChatDetails, Conversation, EarlierMessage, InboundMessage, Sender, Source } from "natter/plugin-sdk";
import { attachmentsOf } from "./attachments.js";
import { shownBesidesContent } from "./contents.js";

const THREADS = [ChannelType.PublicThread, ChannelType.PrivateThread, ChannelType.AnnouncementThread];
const SPOKEN = [MessageType.Default, MessageType.Reply];
/** With what apps say in answer to their commands. */
const POSTED = [...SPOKEN, MessageType.ChatInputCommand, MessageType.ContextMenuCommand];

/** The bot, as people can mention it. */
export interface Self {
  id: string;
  username: string;
  /** Discord makes a role with the bot's name, and people pick that from the list by mistake. */
  ownsRole(roleId: string): boolean;
}

export interface ChannelInfo {
  id: string;
  type: ChannelType;
  name?: string | null;
  topic?: string | null;
  /** Of a thread, its channel. */
  parentId?: string | null;
}

export function conversationOf({ id, type, parentId }: ChannelInfo, serverId: string | undefined): Conversation {
  if (type === ChannelType.DM) return { id, kind: "direct" };
  return THREADS.includes(type) && parentId
    ? { id: parentId, kind: "thread", threadId: id, parentId: serverId }
    : { id, kind: "group", parentId: serverId };
}

export function senderOf({ id, username, global_name, bot }: APIUser, nickname?: string | null): Sender {
  return { id, name: nickname ?? global_name ?? username, username, isBot: bot };
}

/** A thread has no topic of its own, and goes by its channel's. */
export function chatOf(channel: ChannelInfo | undefined, thread?: ChannelInfo): ChatDetails {
  return {
    name: channel?.name ?? undefined,
    topic: channel?.topic ?? undefined,
    threadName: thread?.name ?? undefined,
  };
}

/** Whether a person or an app said it. Discord's own notices, such as of a pin, also come as messages from a person. */
export function isPosted({ author, type }: APIMessage): boolean {
  return POSTED.includes(type) && !author.system;
}

export const isFromApp = ({ author, webhook_id }: APIMessage) => Boolean(author.bot || webhook_id);

/** `original` is the message that this one forwards, if the bot can see it. */
export function readMessage(
  message: APIMessage & { member?: { nick?: string | null; roles?: string[] } },
  around: { conversation: Conversation; self: Self; chat?: ChatDetails; original?: APIMessage },
): InboundMessage {
  const { conversation, self, chat, original } = around;
  const {
    referenced_message: repliedTo,
    message_reference: reference,
    mentions,
    mention_roles: roles,
    content,
  } = message;
  const text = wordsOf(message, self);
  const isBot = isFromApp(message);
  const copy = message.message_snapshots?.[0]?.message;
  const quote = repliedTo && {
    ...sourceOf(repliedTo, self),
    id: repliedTo.id,
    text: wordsOf(repliedTo, self),
    attachments: attachmentsOf(repliedTo),
  };
  const isCalled =
    repliedTo?.author.id === self.id || mentions.some(({ id }) => id === self.id) || roles.some(self.ownsRole);

  return {
    id: message.id,
    conversation,
    chat,
    sender: { ...senderOf(message.author, message.member?.nick), isBot, roles: message.member?.roles },
    sentAtMs: SnowflakeUtil.timestampFrom(message.id),
    text,
    botName: handleOf(self),
    addressed: isCalled && !isBot,
    mentionedIds: mentions.flatMap(({ id }) => (id !== self.id && content.includes(`${id}>`) ? id : [])),
    // Words that a person did not type are someone else's.
    forwarded: copy !== undefined || (!isBot && content === "" && text !== ""),
    forwardedFrom: copy && {
      ...(original && sourceOf(original, self)),
      id: reference?.channel_id === message.channel_id ? reference.message_id : undefined,
      sentAtMs: Date.parse(copy.timestamp) || undefined,
    },
    quote: quote ?? undefined,
    attachments: attachmentsOf(message),
  };
}

export function readEarlier(message: APIMessage, self: Self): EarlierMessage {
  return {
    id: message.id,
    sender: senderOf(message.author),
    sentAtMs: SnowflakeUtil.timestampFrom(message.id),
    text: wordsOf(message, self),
    attachments: attachmentsOf(message),
    isOwn: message.author.id === self.id,
  };
}

function sourceOf({ author }: APIMessage, self: Self): Source {
  return { senderId: author.id, senderName: senderOf(author).name, isOwn: author.id === self.id };
}

function wordsOf(message: APIMessage, self: Self): string {
  // A forward holds a copy of the original, with only some of its fields.
  const original: Partial<APIMessage> = message.message_snapshots?.[0]?.message ?? message;
  const { content = "", mentions = [], sticker_items = [] } = original;
  const shown = spellOutMentions(shownBesidesContent(original), mentions, self);
  if (content === "") return [shown, ...sticker_items.map(({ name }) => `:${name}:`)].filter(Boolean).join("\n");

  // Beside typed words it comes as a quotation, so that nothing in it is a directive.
  const typed = spellOutMentions(content, mentions, self);
  return shown === "" ? typed : `${typed}\n\n${shown.replace(/^/gm, "> ")}`;
}

function spellOutMentions(content: string, mentioned: readonly APIUser[], self: Self): string {
  return content
    .replace(/<@([!&]?)(\d+)>(?=([\w/])?)/g, (written, mark: string, id: string, touching?: string) => {
      const isSelf = mark === "&" ? self.ownsRole(id) : id === self.id;
      const user = isSelf ? self : mentioned.find((user) => user.id === id);
      return user ? `@${handleOf(user)}${touching ? " " : ""}` : written;
    })
    .replace(/<a?(:\w+:)\d+>/g, "$1");
}

/** One word, so that no name can bring a directive into someone else's message. */
function handleOf({ username }: { username: string }): string {
  return username.match(/[\w.-]+/g)?.join("_") ?? "bot";
}
