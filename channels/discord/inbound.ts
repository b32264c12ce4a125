import { type APIMessage, type APIUser, ChannelType, MessageType } from "discord.js";
import type { Conversation, InboundMessage, Sender } from "natter/plugin-sdk";
import { attachmentsOf } from "./attachments.js";

const THREADS = [ChannelType.PublicThread, ChannelType.PrivateThread, ChannelType.AnnouncementThread];
const SPOKEN = [MessageType.Default, MessageType.Reply];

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
  return { id, name: nickname ?? global_name ?? username, isBot: bot };
}

/** Whether a person said it. Discord's own notices, such as of a pin, also come as messages from a person. */
export function isSpoken({ author, type, webhook_id }: APIMessage): boolean {
  return SPOKEN.includes(type) && !author.bot && !author.system && !webhook_id;
}

export function readMessage(
  message: APIMessage & { member?: { nick?: string | null } },
  { conversation, self, title }: { conversation: Conversation; self: Self; title?: string | null },
): InboundMessage {
  const { referenced_message: repliedTo, mentions, mention_roles: roles, content } = message;
  const text = wordsOf(message, self);
  const quote = repliedTo && {
    text: wordsOf(repliedTo, self),
    senderName: senderOf(repliedTo.author).name,
    attachments: attachmentsOf(repliedTo),
  };
  // A forum post's first message has the id of the post, whose title is often the question.
  const opening = title && message.id === conversation.threadId ? { text: title } : undefined;

  return {
    id: message.id,
    conversation,
    sender: senderOf(message.author, message.member?.nick),
    text,
    botName: handleOf(self),
    addressed:
      repliedTo?.author.id === self.id || mentions.some(({ id }) => id === self.id) || roles.some(self.ownsRole),
    // Words that the sender did not type are someone else's.
    forwarded: content === "" && text !== "",
    quote: quote ?? opening,
    attachments: attachmentsOf(message),
  };
}

function wordsOf(message: APIMessage, self: Self): string {
  // A forward holds a copy of the original, with only some of its fields.
  const original: Partial<APIMessage> = message.message_snapshots?.[0]?.message ?? message;
  const { content = "", mentions = [], embeds = [], sticker_items = [], poll } = original;
  if (content !== "") return spellOutMentions(content, mentions, self);

  const lines = [
    ...embeds.flatMap(({ title, description, fields = [] }) => [
      title,
      description,
      ...fields.map(({ name, value }) => `${name}: ${value}`),
    ]),
    ...(poll ? [`📊 ${poll.question.text}`, ...poll.answers.map(({ poll_media }) => `- ${poll_media.text}`)] : []),
    ...sticker_items.map(({ name }) => `:${name}:`),
  ];
  return lines.filter(Boolean).join("\n");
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
