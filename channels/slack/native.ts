import type { types } from "@slack/bolt";
import type { Feedback, InboundMessage, Rating } from "natter/plugin-sdk";
import { conversationOf, type Identity } from "./inbound.js";
import type { Press, ReactionEvent, SlashCommand } from "./payloads.js";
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

/** The Stop button of an agent session. */
export function fromStop(
  { channel, user, thread_ts, event_ts }: types.AgentSessionStoppedEvent,
  me: Identity,
): InboundMessage {
  const conversation = conversationOf(channel, { thread_ts }, me);
  return { id: `stop-${event_ts}`, conversation, sender: { id: user }, text: "/stop", native: true };
}

const THUMBS = new Map<string, Rating>([
  ["+1", "up"],
  ["thumbsup", "up"],
  ["-1", "down"],
  ["thumbsdown", "down"],
]);

export function fromReaction({ type, user, reaction, item }: ReactionEvent, me: Identity): Feedback | undefined {
  const rating = THUMBS.get(reaction.replace(/::skin-tone-\d$/, ""));
  if (!rating || item.type !== "message") return undefined;
  return {
    conversation: conversationOf(item.channel, {}, me),
    messageId: `${item.channel} ${item.ts}`,
    sender: { id: user },
    rating,
    isRemoved: type === "reaction_removed",
  };
}
