import type { InboundMessage } from "natter/plugin-sdk";
import { conversationOf, type Identity } from "./inbound.js";
import type { Press, SlashCommand } from "./payloads.js";
import { asTyped, mentionsIn } from "./text.js";

// Spaces, direction marks, and a prefix that was typed out of habit.
const BEFORE_NAME = /^[\s\p{Cf}]*[/／!]?/u;

/** `/natter think high` stands for `/think high`, and `/natter` alone for `/help`. */
export function fromCommand(command: SlashCommand, me: Identity, directChat = command.user_id): InboundMessage {
  const words = asTyped(command.text).replace(BEFORE_NAME, "");
  // A direct chat may be one between two people, where the bot cannot post. A user's id leads to their chat with it.
  const conversation = conversationOf(command.channel_id, {}, me);
  return {
    id: command.trigger_id,
    conversation: conversation.kind === "direct" ? { ...conversation, id: directChat } : conversation,
    sender: { id: command.user_id, name: command.user_name },
    text: `/${words || "help"}`,
    mentionedIds: mentionsIn(command.text),
    native: true,
  };
}

export function fromPress(press: Press, me: Identity): InboundMessage | undefined {
  const { trigger_id: id, user, channel, message = {}, actions } = press;
  const text = actions[0]?.value;
  if (!channel || !text) return undefined;
  const sender = { id: user.id, name: user.name };
  return { id, conversation: conversationOf(channel.id, message, me), sender, text, native: true };
}
