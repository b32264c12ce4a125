import { randomUUID } from "node:crypto";
import { readRow } from "../admin/rows.js";
import { lockedFor } from "../admin/sessions.js";
import type { Account } from "../channel/account.js";
import type { InboundMessage } from "../channel/messages.js";
import { isBlank } from "../directives/scan.js";
import { NatterError } from "../errors.js";
import type { Intake } from "../intake/intake.js";
import { routeMessage } from "../intake/routing.js";
import { chatLogLength, readChatLog } from "../outbox/chat-log.js";
import { untilIdle } from "../sessions/inbox.js";
import { listChats, markChatUsed } from "./chat-list.js";
import type { Call, Handlers } from "./dispatch.js";
import { type Emit, Feed, type WebChat } from "./feed.js";
import type { ChatMethod } from "./protocol.js";
import type { ChatPreview } from "./shapes.js";
import { blankMessage, upload } from "./web-channel.js";

const MAX_FEEDS = 64;

/** What all of a process's connections share. */
export interface Web {
  account: Account;
  intake: Intake;
  /** What is being written now, by conversation. */
  previews: Map<string, ChatPreview>;
}

export interface ChatCall extends Call {
  web: Web;
  /** The chats that this connection follows. */
  feeds: Map<string, Feed>;
  emit: Emit;
}

export const CHAT: Handlers<ChatMethod, ChatCall> = {
  async "chat.send"(call, { chat, idempotencyKey: id, message: text, attachments: files }) {
    if (isBlank(text) && files.length === 0) throw new NatterError("The message is empty.", { code: "bad_params" });
    const attachments = await Promise.all(files.map((file) => upload(call.parts.store, file)));
    return receive(call, chat, { id, text, attachments });
  },

  "chat.press": (call, { chat, idempotencyKey: id, command: text }) => receive(call, chat, { id, text, native: true }),

  "chat.abort": (call, { chat }) => receive(call, chat, { id: randomUUID(), text: "/stop", native: true }),

  async "chat.wait"(call, { chat }) {
    await untilIdle(call.parts.store, locate(call, chat).session, call.signal);
    await call.feeds.get(chat)?.flush();
    return {};
  },

  "chat.list": async ({ parts, caller }, { limit }) => ({ chats: await listChats(parts.store, caller, limit) }),

  async "chat.history"(call, { chat, before = Number.POSITIVE_INFINITY, limit }) {
    const { store } = call.parts;
    const { conversationId, session } = locate(call, chat);
    const end = Math.min(before - 1, await chatLogLength(store, conversationId));
    const from = Math.max(0, end - limit);
    return {
      messages: await readChatLog(store, conversationId, { from, limit: end - from }),
      hasMore: from > 0,
      session: await readRow(call.parts, session),
    };
  },

  async "chat.subscribe"(call, { chat, after }) {
    const { parts, feeds, emit, web } = call;
    if (feeds.size >= MAX_FEEDS && !feeds.has(chat)) {
      throw new NatterError(`One connection can follow ${MAX_FEEDS} chats at most.`, { code: "too_many" });
    }
    const found = locate(call, chat);
    const feed = new Feed(parts, found, { after, emit });
    feeds.get(chat)?.close();
    feeds.set(chat, feed);
    await feed.open(web.previews.get(found.conversationId));
    return {};
  },

  async "chat.unsubscribe"({ feeds }, { chat }) {
    feeds.get(chat)?.close();
    feeds.delete(chat);
    return {};
  },
};

function locate({ parts, caller, web }: ChatCall, chat: string): WebChat {
  const message = blankMessage(caller, chat);
  return { chat, conversationId: message.conversation.id, session: routeMessage(parts, web.account, message).session };
}

async function receive(
  { parts, caller, web, feeds }: ChatCall,
  chat: string,
  said: Pick<InboundMessage, "id" | "text" | "attachments" | "native">,
) {
  const [, { refusal }] = await Promise.all([
    markChatUsed(parts.store, caller, chat),
    web.intake({ ...blankMessage(caller, chat), ...said }, { locked: lockedFor({ parts, caller }) }),
  ]);
  if (refusal) throw new NatterError(refusal, { code: "refused" });
  await feeds.get(chat)?.flush();
  return {};
}
