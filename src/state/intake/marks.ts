import type { Conversation, InboundMessage } from "../../core/channel/messages.js";
import { type Change, type Guard, keyOf, type Store } from "../../storage/backend.js";
import { hasMessage, type Work } from "../sessions/inbox.js";
import type { Session } from "../sessions/session.js";
import { floodingKey, joinedKey, seenKey } from "./keys.js";

// Small facts that are stored in the commit that accepts a message.

const seenRecord = (account: string, { deliveryId, conversation, id }: InboundMessage) =>
  seenKey({ account, delivery: deliveryId ?? keyOf(conversation.id, id) });

export async function wasSeen(store: Store, account: string, message: InboundMessage): Promise<boolean> {
  return "seen" in (await store.get(seenRecord(account, message)));
}

/** A commit with this guard and this change applies for a message's first delivery, and for no other. */
export function markSeen(account: string, message: InboundMessage): { guard: Guard; change: Change } {
  const record = seenRecord(account, message);
  return {
    guard: { record, field: "seen", equals: null },
    change: { op: "set", record, fields: { seen: "1" }, ttlMs: seenKey.lifetime.ttlMs },
  };
}

/** An edit comes under a delivery id of its own, so in a group it finds out by this mark that its message was taken. */
export function markSeenById(account: string, message: InboundMessage): Change[] {
  const { deliveryId, native, conversation } = message;
  const isNeeded = deliveryId !== undefined && !native && conversation.kind !== "direct";
  return isNeeded ? [markSeen(account, { ...message, deliveryId: undefined }).change] : [];
}

export async function hasJoined(store: Store, session: string, { kind }: Conversation): Promise<boolean> {
  return kind === "thread" && "joined" in (await store.get(joinedKey({ session })));
}

/** Only a turn makes the bot part of a thread. A command, which anyone may be able to send, does not. */
export function joinThread(session: string, { kind }: Conversation, work: readonly Work[]): Change[] {
  const joins = kind === "thread" && hasMessage(work);
  return joins ? [{ op: "set", record: joinedKey({ session }), fields: { joined: "1" } }] : [];
}

/** A stop clears the backlog, so the count of stops is part of the key, and a stop voids the mark. */
const floodOf = ({ key, stops }: Session, person: string) =>
  floodingKey({ session: key, person, stops: String(stops) });

export async function isFlooding(store: Store, session: Session, person: string): Promise<boolean> {
  return "told" in (await store.get(floodOf(session, person)));
}

export function markFlooding(session: Session, person: string): Change {
  return { op: "set", record: floodOf(session, person), fields: { told: "1" }, ttlMs: floodingKey.lifetime.ttlMs };
}
