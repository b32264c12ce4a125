import type { Conversation } from "./channel/messages.js";

/**
 * Who is asking, and where. Tools, commands and hooks all get these fields.
 *
 * @example
 * run: (_, { sender, conversation }) => (sender.role === "guest" ? "Members only." : `Filed from ${conversation.id}.`)
 */
export interface MessageContext {
  /** Who sent the message, as `telegram:123`. Decide what they may see or do by this, or by their role. */
  person: string;
  sender: {
    /** Their id on the platform, such as `123`. */
    id: string;
    /** People choose their own, so it proves nothing. */
    name: string | undefined;
    /** A member may use directives and commands in this conversation, and a guest may only chat. */
    role: "owner" | "member" | "guest";
  };
  /** The chat or thread, with the channel and the account that it is on, such as `telegram` and `default`. */
  conversation: Conversation & { channelId: string; accountId: string };
}
