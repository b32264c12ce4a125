import type { Message, MessageEntity, Update, User } from "grammy/types";
import type { InboundMessage, Sender } from "natter";
import { restoreMarkdown } from "./entities.js";

const ATTACHMENT_FIELDS = [
  "photo",
  "document",
  "voice",
  "audio",
  "video",
  "video_note",
  "sticker",
  "location",
  "contact",
  "poll",
] as const;

/** `undefined` for an update that nobody typed, such as someone joining a group. */
export function toInbound({ update_id, message }: Update, me: User): InboundMessage | undefined {
  if (!message || message.is_automatic_forward) return undefined;
  const { chat } = message;
  const typed = message.text ?? message.caption ?? "";
  const entities = message.entities ?? message.caption_entities ?? [];
  const hasAttachment = ATTACHMENT_FIELDS.some((field) => field in message);
  if (typed === "" && !hasAttachment) return undefined;

  // In a forum, a message that answers nobody still "replies" to the one that opened its topic.
  const repliedTo = message.reply_to_message?.forum_topic_created ? undefined : message.reply_to_message;
  const quoted = message.quote?.text ?? repliedTo?.text ?? repliedTo?.caption;

  return {
    id: String(message.message_id),
    // The bot's id keeps a new token's updates from passing for repeats of the old one's.
    deliveryId: `${me.id}:${update_id}`,
    conversation: {
      id: String(chat.id),
      kind: chat.type === "private" ? "direct" : "group",
      threadId: message.is_topic_message ? String(message.message_thread_id) : undefined,
    },
    sender: senderOf(message),
    text: restoreMarkdown(typed, entities),
    botName: me.username,
    addressed: repliedTo?.from?.id === me.id || entities.some((entity) => mentions(entity, typed, me)),
    forwarded: message.forward_origin !== undefined,
    quote: quoted ? { text: quoted, senderName: repliedTo?.from && nameOf(repliedTo.from) } : undefined,
    hasAttachment,
  };
}

function senderOf({ from, sender_chat: chat }: Message): Sender {
  // Someone writing as a channel or as an anonymous admin comes with a stand-in user that all such people share.
  if (chat || !from) return { id: String(chat?.id ?? 0), name: chat?.title };
  return { id: String(from.id), name: nameOf(from), language: from.language_code, isBot: from.is_bot };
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
