import { randomUUID } from "node:crypto";
import type { EventEmitter } from "node:events";
import { NatterError } from "../../base/errors.js";
import type { InOrder } from "../../base/runners.js";
import { isBlank } from "../../chat/directives/scan.js";
import type { Intake } from "../../chat/intake/intake.js";
import { routeMessage } from "../../chat/intake/routing.js";
import { erase } from "../../chat/people/erase.js";
import type { Services } from "../../chat/services.js";
import type { Account } from "../../core/channel/account.js";
import { personId, WEB } from "../../core/channel/account.js";
import type { InboundMessage } from "../../core/channel/messages.js";
import { saveUpload } from "../../state/files/uploads.js";
import { chatLogLength, markChatUsed, readChatLog, saveChatTitle } from "../../state/outbox/chat-log.js";
import { newErasure } from "../../state/people/erasures.js";
import { untilIdle } from "../../state/sessions/inbox.js";
import { readRow } from "../admin/rows.js";
import { lockedFor } from "../admin/sessions.js";
import type { Call, Handlers } from "../api/dispatch.js";
import { MAX_FOLLOWED_CHATS, MAX_PAGE_CHARS } from "../api/limits.js";
import type { ChatMethod, Checked } from "../api/protocol.js";
import type { ChatMessage, ChatPreview } from "../api/shapes.js";
import { blankMessage } from "../web-channel.js";
import { listChats } from "./chat-list.js";
import { type Emit, Feed, type WebChat } from "./feed.js";
import { readChatFile } from "./files.js";
import { rateChatMessage, withOwnRatings } from "./ratings.js";

/** Web chat's state in one process. */
export interface Web {
  /** For feeds, which outlive the call that opens them. */
  services: Services;
  account: Account;
  intake: Intake["receive"];
  /** What is being written now, by conversation. */
  previews: Map<string, ChatPreview>;
  /** The bot's events, each under the session's key or the conversation's id that it is about. */
  topics: EventEmitter;
}

export interface ChatCall extends Call {
  web: Web;
  /** The chats that this connection follows. */
  feeds: Map<string, Feed>;
  /** Stores the files of what this connection sends, one message after another. */
  uploads: InOrder;
  emit: Emit;
}

export const CHAT: Handlers<ChatMethod, ChatCall> = {
  async "chat.send"(call, { chat, idempotencyKey: id, message: text, attachments: files }) {
    if (isBlank(text) && files.length === 0) throw new NatterError("The message is empty.", { code: "bad_params" });
    return receive(call, chat, { id, text }, files);
  },

  "chat.press": (call, { chat, idempotencyKey: id, command: text }) => receive(call, chat, { id, text, native: true }),

  "chat.abort": (call, { chat }) => receive(call, chat, { id: randomUUID(), text: "/stop", native: true }),

  async "chat.wait"(call, { chat }) {
    await untilIdle(call.parts.store, locate(call, chat).session, call.signal);
    await call.feeds.get(chat)?.flush();
    return {};
  },

  "chat.list": ({ parts, caller }, params) => listChats(parts, caller.user, params),

  async "chat.rename"(call, { chat, title }) {
    const { parts, caller } = call;
    const { conversationId, session } = locate(call, chat);
    // Erasing finds a person's chats through their messages, so it would miss the title of an empty one.
    if ((await chatLogLength(parts.store, conversationId)) === 0) {
      throw new NatterError("A chat can be renamed once something has been said in it.", { code: "no_such_session" });
    }
    await saveChatTitle(parts.store, caller.user, chat, title);
    parts.broadcast.publish({ type: "session", session });
    return {};
  },

  async "chat.delete"(call, { chat }) {
    const { session } = locate(call, chat);
    await erase(call.parts, newErasure({ session }), call.signal);
    call.parts.broadcast.publish({ type: "session", session });
    return {};
  },

  async "chat.history"(call, { chat, before = Number.POSITIVE_INFINITY, limit }) {
    const { store } = call.parts;
    const { conversationId, session } = locate(call, chat);
    const end = Math.min(before - 1, await chatLogLength(store, conversationId));
    const from = Math.max(0, end - limit);
    const read = await readChatLog(store, conversationId, { from, limit: end - from });
    // In a trimmed chat the read starts later than was asked, so it can also end later.
    const kept = read.filter(({ seq }) => seq <= end);
    const messages = await withOwnRatings(store, call.caller, latestThatFit(kept));
    const hasMore = messages.length < kept.length || (from > 0 && kept.length === end - from);
    return { messages, hasMore, session: await readRow(call.parts, session) };
  },

  async "chat.rate"(call, params) {
    await rateChatMessage(call.parts.store, call.caller, locate(call, params.chat).conversationId, params);
    return {};
  },

  "chat.file": (call, params) => readChatFile(call.parts, locate(call, params.chat).conversationId, params),

  async "chat.subscribe"(call, { chat, after }) {
    const { feeds, emit, web } = call;
    if (feeds.size >= MAX_FOLLOWED_CHATS && !feeds.has(chat)) {
      throw new NatterError(`One connection can follow ${MAX_FOLLOWED_CHATS} chats at most.`, { code: "too_many" });
    }
    const found = locate(call, chat);
    const feed = new Feed(web.services, found, { after, emit, topics: web.topics });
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

/** The last message is kept however long it is. */
function latestThatFit(messages: ChatMessage[]): ChatMessage[] {
  let chars = 0;
  const lastLeftOut = messages.findLastIndex((message) => {
    chars += JSON.stringify(message).length;
    return chars > MAX_PAGE_CHARS && message !== messages.at(-1);
  });
  return messages.slice(lastLeftOut + 1);
}

async function receive(
  call: ChatCall,
  chat: string,
  said: Pick<InboundMessage, "id" | "text" | "native">,
  files: Checked<"chat.send">["attachments"] = [],
) {
  const { parts, caller, web, feeds } = call;
  const person = personId(WEB, caller.user);
  // Also with no files, so that nothing overtakes a message whose files are still being stored.
  const attachments = await call.uploads(() => Promise.all(files.map((file) => saveUpload(parts.store, person, file))));
  const message = { ...blankMessage(caller, chat), ...said, attachments };

  const [, { refusal }] = await Promise.all([
    markChatUsed(parts.store, caller.user, chat),
    web.intake(message, { locked: lockedFor(call) }),
  ]);
  if (refusal) throw new NatterError(refusal, { code: "refused" });
  await feeds.get(chat)?.flush();
  return {};
}
