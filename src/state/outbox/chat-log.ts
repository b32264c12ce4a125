import type { Address } from "../../core/channel/account.js";
import { WEB } from "../../core/channel/account.js";
import type { InboundMessage } from "../../core/channel/messages.js";
import type { ChatMessage } from "../../server/api/shapes.js";
import { appendTo, type Change, keyOf, type Page, readLog, type Store } from "../../storage/backend.js";

const WEB_ACCOUNT = keyOf(WEB, "default");
const logOf = (conversationId: string) => keyOf("chat", conversationId);

/**
 * A web chat has no platform to keep what was said, so its outbox is a log that is never emptied. A reply is in it
 * exactly once, by the commit that made it, and its position there is the number that a client catches up from.
 */
export const hasChatLog = ({ account }: Address) => account === WEB_ACCOUNT;

export function addToChatLog({ conversation }: Address, messages: readonly Omit<ChatMessage, "seq">[]): Change {
  return appendTo(logOf(conversation.id), messages);
}

/** The person's own side of the chat. A button press is not something they said. */
export function echoToChatLog(to: Address, { id, text, native, attachments }: InboundMessage, atMs: number): Change[] {
  if (!hasChatLog(to) || native) return [];
  const files = attachments?.length ? attachments.map(({ ref: _, ...facts }) => facts) : undefined;
  return [addToChatLog(to, [{ kind: "user", id, atMs, text, attachments: files }])];
}

export async function readChatLog(store: Store, conversationId: string, page: Required<Page>): Promise<ChatMessage[]> {
  const messages = await readLog<Omit<ChatMessage, "seq">>(store, logOf(conversationId), page);
  return messages.map((message, i) => ({ ...message, seq: page.from + i + 1 }));
}

export const chatLogLength = (store: Store, conversationId: string) => store.length(logOf(conversationId));
