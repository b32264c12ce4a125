import type { Address } from "../../core/channel/account.js";
import type { Sender } from "../../core/channel/messages.js";
import type { Change, Store } from "../../storage/backend.js";
import { isOwnersDirectChat, type Origin } from "../sessions/inbox.js";
import { ownerChatsKey } from "./keys.js";

/** Someone, and a chat in which to reach them. */
export interface Contact {
  sender: Sender;
  replyTo: Address;
  locale: string;
}

/** A heartbeat answers no message, so the way to each owner is kept from their latest one. */
export function noteOwnerChat(sender: Sender, origin: Origin): Change[] {
  if (!isOwnersDirectChat(origin, origin.replyTo.conversation)) return [];
  const { person, locale, acceptedAtMs } = origin;
  // The chat itself, as an alert in an old thread would go unseen.
  const replyTo = { ...origin.replyTo, conversation: { ...origin.replyTo.conversation, threadId: undefined } };
  const noted = JSON.stringify({ sender, replyTo, locale, atMs: acceptedAtMs });
  return [{ op: "set", record: ownerChatsKey(), fields: { [`${replyTo.account} ${person}`]: noted } }];
}

/** The latest first. Whether these people are still owners is for the caller to check. */
export async function readOwnerChats(store: Store): Promise<Contact[]> {
  return Object.values(await store.get(ownerChatsKey()))
    .map((noted): Contact & { atMs: number } => JSON.parse(noted))
    .sort((a, b) => b.atMs - a.atMs);
}
