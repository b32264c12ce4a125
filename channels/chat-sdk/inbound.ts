import { type Conversation, type EarlierMessage, type InboundMessage, ratingOf, type Sender } from "natter/plugin-sdk";
import type { SdkAuthor, SdkMessage, SdkNode } from "./adapter.js";
import type { Attachments } from "./attachments.js";
import type { Dialect, Reaction, Thumb } from "./platform.js";

const BLOCKS = ["root", "blockquote", "list", "listItem", "table"];
const THUMBS = new Map([
  ["thumbs_up", "👍"],
  ["thumbs_down", "👎"],
]);

/** What plain text loses, and the model or the reader of directives needs. */
function needsMarkdown({ type, url, children = [] }: SdkNode): boolean {
  if (type === "link") return url !== children[0]?.value;
  return ["code", "inlineCode", "blockquote"].includes(type) || children.some(needsMarkdown);
}

function toMarkdown({ type, value = "", url, children = [] }: SdkNode): string {
  const separator = type === "root" ? "\n\n" : type === "tableRow" ? " | " : BLOCKS.includes(type) ? "\n" : "";
  const inner = value + children.map(toMarkdown).join(separator);
  if (type === "code") return `\`\`\`\`\n${inner}\n\`\`\`\``;
  if (type === "inlineCode") return inner.includes("`") ? `\`\`\` ${inner} \`\`\`` : `\`${inner}\``;
  if (type === "blockquote") return inner.replace(/^/gm, "> ");
  if (type === "listItem") return `- ${inner}`;
  if (type === "link" && inner !== url) return `[${inner}](${url})`;
  return type === "break" ? "\n" : inner;
}

const textOf = ({ text, formatted }: SdkMessage) => (needsMarkdown(formatted) ? toMarkdown(formatted) : text);

/** Whether the text has `@name`, as a whole word. */
function mentions(text: string, name: string): boolean {
  const names: readonly string[] = text.match(/(?<![\w@])@\w(?:[\w.-]*\w)?/g) ?? [];
  return names.some((found) => found.toLowerCase() === `@${name.toLowerCase()}`);
}

export function senderOf({ userId, fullName, userName, isBot }: SdkAuthor): Sender {
  return { id: userId, name: fullName || userName, username: userName || undefined, isBot: isBot === true };
}

export function toInbound(
  { adapter, read }: Dialect,
  attachments: Attachments,
  conversation: Conversation,
  message: SdkMessage,
): InboundMessage {
  const { id, author, metadata, replyTo } = message;
  const { userName: botName, botUserId } = adapter;
  const text = botUserId ? textOf(message).replaceAll(`@${botUserId}`, `@${botName}`) : textOf(message);
  const sentAtMs = metadata.dateSent.getTime() || undefined;

  const inbound: InboundMessage = {
    id,
    conversation,
    sender: senderOf(author),
    sentAtMs,
    editedAtMs: metadata.edited ? (metadata.editedAt?.getTime() ?? Date.now()) : undefined,
    text,
    botName,
    addressed: message.isMention || replyTo?.author.isMe || mentions(text, botName),
    attachments: message.attachments.map(attachments.describe),
    quote: replyTo && {
      text: textOf(replyTo),
      senderId: replyTo.author.userId,
      senderName: replyTo.author.fullName,
      isOwn: replyTo.author.isMe,
      attachments: replyTo.attachments.map(attachments.describe),
    },
    ...read?.(message),
  };
  const { editedAtMs } = inbound;
  return editedAtMs === undefined ? inbound : { ...inbound, deliveryId: `${conversation.id} ${id} ${editedAtMs}` };
}

export function toEarlier(attachments: Attachments, message: SdkMessage): EarlierMessage {
  const { id, author, metadata } = message;
  return {
    id,
    sender: senderOf(author),
    isOwn: author.isMe,
    sentAtMs: metadata.dateSent.getTime(),
    text: textOf(message),
    attachments: message.attachments.map(attachments.describe),
  };
}

export function readReaction({ messageId, emoji, rawEmoji, added }: Reaction): Thumb[] {
  const rating = ratingOf(THUMBS.get(emoji.name) ?? rawEmoji);
  return rating ? [{ messageId, rating, isRemoved: !added }] : [];
}
