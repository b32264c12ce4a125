import type {
  CallbackQuery,
  Message,
  MessageEntity,
  MessageGenerationStopped,
  MessageOrigin,
  MessageReactionUpdated,
  ReactionType,
  Update,
  User,
} from "grammy/types";
import {
  type ChatDetails,
  type Conversation,
  type Feedback,
  type InboundMessage,
  ratingOf,
  type Sender,
  type Source,
} from "natter/plugin-sdk";
import { attachmentsOf, describeShared } from "./contents.js";
import { restoreMarkdown } from "./entities.js";
import { threadUnder } from "./posts.js";

// Telegram's apps cut a text at 4,096 characters or at a break before that: most of them just before, some from half way.
const MAY_BE_CUT_FROM = 2048;
const LIKELY_CUT_FROM = 3790;
const COMMAND_FOR_A_BOT = /^\/\w+@\w+/;

export class UpdateReader {
  readonly #me: User;

  constructor(me: User) {
    this.#me = me;
  }

  /** `undefined` for an update that holds nothing to answer, such as someone joining a group. `postId` is the channel post above it. */
  read(update: Update, postId?: number): InboundMessage | undefined {
    const { update_id, edited_message: edit, message = edit, callback_query: press } = update;
    const stop = update.stopped_message_generation && fromStop(update.stopped_message_generation);
    const inbound = stop ?? (press ? fromPress(press) : message && fromMessage(message, this.#me));
    if (!inbound) return undefined;

    return {
      ...inbound,
      ...(postId !== undefined && { conversation: { ...inbound.conversation, threadId: threadUnder(postId) } }),
      ...(edit && { editedAtMs: (edit.edit_date ?? edit.date) * 1000 }),
      // The bot's id keeps a new token's updates from passing for repeats of the old one's.
      deliveryId: `${this.#me.id}:${update_id}`,
      botName: this.#me.username,
    };
  }
}

function fromMessage(message: Message, me: User): InboundMessage | undefined {
  const typed = message.text ?? message.caption;
  const entities = message.entities ?? message.caption_entities ?? [];
  const text = typed === undefined ? describeShared(message) : restoreMarkdown(typed, entities);
  const attachments = attachmentsOf(message);
  if (text === "" && attachments.length === 0) return undefined;
  // What people write to a channel in private comes as one group, where they would all share a session.
  if (message.direct_messages_topic) return undefined;

  // In a forum, a message that answers nobody still "replies" to the one that opened its topic.
  const repliedTo = message.reply_to_message?.forum_topic_created ? undefined : message.reply_to_message;
  const isMentioned = message.rich_message
    ? new RegExp(`(?<!\\w)@${me.username}\\b`, "i").test(text)
    : entities.some((entity) => mentions(entity, typed ?? "", me));
  // It is for another bot, even as a reply to this one or where no mention is needed.
  if (message.chat.type !== "private" && !isMentioned && COMMAND_FOR_A_BOT.test(text)) return undefined;

  return {
    id: String(message.message_id),
    conversation: conversationOf(message),
    chat: chatOf(message),
    // A channel's post is never answered. Like an app's, it is what the comments under it are about.
    sender: { ...senderOf(message), ...(message.is_automatic_forward && { isBot: true }) },
    sentAtMs: message.date * 1000,
    text,
    addressed: !message.is_automatic_forward && (repliedTo?.from?.id === me.id || isMentioned),
    mentionedIds: entities.flatMap((each) =>
      each.type === "text_mention" && each.user.id !== me.id ? String(each.user.id) : [],
    ),
    forwarded: message.forward_origin !== undefined,
    forwardedFrom: message.forward_origin && sourceOf(message.forward_origin, me),
    verbatim: typed === undefined,
    quote: quoteOf(message, repliedTo, me),
    attachments,
    bundleId: message.media_group_id,
    cut: cutOf(message),
  };
}

function cutOf({ text = "", forward_origin }: Message): InboundMessage["cut"] {
  if (forward_origin || text.length < MAY_BE_CUT_FROM) return undefined;
  return text.length < LIKELY_CUT_FROM ? "maybe" : "likely";
}

/** `quote` is the part that the sender picked out, and `external_reply` a message in another chat. */
function quoteOf(
  { quote, external_reply }: Message,
  repliedTo: Message["reply_to_message"],
  me: User,
): InboundMessage["quote"] {
  if (external_reply)
    return {
      ...sourceOf(external_reply.origin, me),
      text: quote?.text ?? "",
      attachments: attachmentsOf(external_reply),
    };
  if (!repliedTo) return quote && { text: quote.text };

  const { id: senderId, name: senderName } = senderOf(repliedTo);
  const { forward_origin: origin } = repliedTo;
  return {
    ...(origin
      ? { ...sourceOf(origin, me), postedById: senderId }
      : { senderId, senderName, isOwn: repliedTo.from?.id === me.id }),
    text: quote?.text ?? repliedTo.text ?? repliedTo.caption ?? describeShared(repliedTo),
    attachments: attachmentsOf(repliedTo),
  };
}

function sourceOf(origin: MessageOrigin, me: User): Source {
  const sentAtMs = origin.date * 1000;
  if (origin.type === "hidden_user") return { senderName: origin.sender_user_name, sentAtMs };
  if (origin.type === "user") {
    const { sender_user: user } = origin;
    return { senderId: String(user.id), senderName: nameOf(user), sentAtMs, isOwn: user.id === me.id };
  }
  const { id, title } = origin.type === "chat" ? origin.sender_chat : origin.chat;
  const senderName = origin.author_signature ? `${title} (${origin.author_signature})` : title;
  return { senderId: String(id), senderName, sentAtMs };
}

/** Only a message that replies to nobody names its forum topic. */
function chatOf({ chat, reply_to_message: repliedTo }: Message): ChatDetails | undefined {
  return chat.type === "private" ? undefined : { name: chat.title, threadName: repliedTo?.forum_topic_created?.name };
}

function fromPress({ id, from, message, data }: CallbackQuery): InboundMessage | undefined {
  if (!message || !data) return undefined;
  return { id, conversation: conversationOf(message), sender: senderOf({ from }), text: data, native: true };
}

/** The Stop button under a draft. Drafts show only in a direct chat, whose id is its person's. */
function fromStop({ chat, message_thread_id, draft_id }: MessageGenerationStopped): InboundMessage {
  const conversation = conversationOf({
    chat,
    message_thread_id,
    is_topic_message: message_thread_id ? true : undefined,
  });
  return { id: `stop-${draft_id}`, conversation, sender: { id: conversation.id }, text: "/stop", native: true };
}

/** The thumbs that a change of somebody's reactions takes back, and then those that it adds. */
export function feedbackIn(change: MessageReactionUpdated): Feedback[] {
  const thumbs = (all: ReactionType[]) => all.flatMap((it) => (it.type === "emoji" && ratingOf(it.emoji)) || []);
  const [before, after] = [thumbs(change.old_reaction), thumbs(change.new_reaction)];
  const about = {
    conversation: conversationOf(change),
    messageId: String(change.message_id),
    sender: senderOf({ from: change.user, sender_chat: change.actor_chat }),
  };
  return [
    ...before.filter((rating) => !after.includes(rating)).map((rating) => ({ ...about, rating, isRemoved: true })),
    ...after.filter((rating) => !before.includes(rating)).map((rating) => ({ ...about, rating })),
  ];
}

function conversationOf({
  chat,
  is_topic_message,
  message_thread_id,
}: Pick<Message, "chat" | "is_topic_message" | "message_thread_id">): Conversation {
  return {
    id: String(chat.id),
    kind: chat.type === "private" ? "direct" : "group",
    threadId: is_topic_message ? String(message_thread_id) : undefined,
  };
}

function senderOf({ from, sender_chat: chat }: Pick<Message, "from" | "sender_chat">): Sender {
  // Someone writing as a channel or as an anonymous admin comes with a stand-in user that all such people share.
  if (chat || !from) return { id: String(chat?.id ?? 0), name: chat?.title };
  return {
    id: String(from.id),
    name: nameOf(from),
    username: from.username,
    language: from.language_code,
    isBot: from.is_bot,
  };
}

function nameOf({ first_name, last_name }: User): string {
  return last_name ? `${first_name} ${last_name}` : first_name;
}

function mentions(entity: MessageEntity, text: string, me: User): boolean {
  if (entity.type === "text_mention") return entity.user.id === me.id;
  const written = text.slice(entity.offset, entity.offset + entity.length).toLowerCase();
  return (
    (entity.type === "mention" || entity.type === "bot_command") && written.endsWith(`@${me.username?.toLowerCase()}`)
  );
}
