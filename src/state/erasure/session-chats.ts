import { WEB } from "../../core/channel/account.js";
import { webChatId } from "../outbox/web-address.js";
import type { SessionChat } from "../people/people.js";
import { readSessionKey } from "../sessions/session-key.js";

/** As far as a session's key tells. Where a direct chat has an id of its own, as on Slack, this has the person's instead. */
export function chatOfSession(session: string): SessionChat {
  const { channelId, account, peerId, threadId = "" } = readSessionKey(session);
  const chat = channelId === WEB ? webChatId(peerId, threadId) : peerId;
  return { session, account, chat };
}

/** The session of a thread's own chat, whose name the space has that they share. */
export function mainSessionOf(session: string): string {
  return readSessionKey(session).threadId === undefined ? session : session.slice(0, session.lastIndexOf(":"));
}
