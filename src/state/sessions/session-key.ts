import { type AccountName, personId } from "../../core/channel/account.js";
import type { Conversation } from "../../core/channel/messages.js";
import { keyOf } from "../../storage/backend.js";
import { splitKey } from "../kinds.js";

// A session's key is `agent:channel:account:kind:peer`, and for a thread or a topic, that with the thread's id after it.

/** A direct peer has the id of the person, not of their chat. */
export function peerKeyOf(agentId: string, { channelId, accountId }: AccountName, { kind, id }: Conversation): string {
  return keyOf(agentId, channelId, accountId, kind, id);
}

export function sessionIn(peerKey: string, { threadId }: Conversation): string {
  return threadId === undefined ? peerKey : `${peerKey}:${keyOf(threadId)}`;
}

/** The key of another agent's session in the same conversation. */
export function withAgent(session: string, agentId: string): string {
  return keyOf(agentId, ...splitKey(session).slice(1));
}

export function readSessionKey(key: string) {
  const [agentId = "", channelId = "", accountId = "", kind, peerId = "", threadId] = splitKey(key);
  return { agentId, channelId, account: keyOf(channelId, accountId), kind, peerId, threadId };
}

/** Whom a direct session is with, as `telegram:123`. */
export function personOfSession(key: string): string | undefined {
  const { channelId, kind, peerId } = readSessionKey(key);
  return kind === "direct" ? personId(channelId, peerId) : undefined;
}

/** The group that a session is in, as `telegram:-100`. */
export function groupOfSession(key: string): string | undefined {
  const { channelId, kind, peerId } = readSessionKey(key);
  return kind === "group" ? personId(channelId, peerId) : undefined;
}
