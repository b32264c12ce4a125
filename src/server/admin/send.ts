import { PROGRAM } from "../../chat/hook-config.js";
import { sendPost } from "../../chat/outside/send.js";
import { personId } from "../../core/channel/account.js";
import { splitKey } from "../../state/kinds.js";
import { untilIdle } from "../../state/sessions/inbox.js";
import { readSessionKey } from "../../state/sessions/session-key.js";
import type { Handlers } from "../api/dispatch.js";
import { requireSession } from "./sessions.js";

/** Whom the history names for what a human has said in the bot's place. */
const OPERATOR = "outside:operator";
const FILED_WITHIN_MS = 2000;

export const SEND: Handlers<"message.send" | "sessions.reply"> = {
  async "sessions.reply"(call, { key, message: text, idempotencyKey }) {
    await requireSession(call, key);
    const { channelId, account, peerId, threadId: thread } = readSessionKey(key);
    const target = { to: personId(channelId, peerId), account: splitKey(account)[1], thread };
    await sendPost(call.parts, { ...target, caller: OPERATOR, text, idempotencyKey });
    // Those who watch the session are told once the reply is in its transcript.
    await untilIdle(call.parts.store, key, AbortSignal.timeout(FILED_WITHIN_MS));
    call.parts.broadcast.publish({ type: "session", session: key });
    return {};
  },

  async "message.send"({ parts }, { message: text, files: encoded, ...order }) {
    const files = encoded.map(({ name, data }) => ({ name, bytes: Buffer.from(data, "base64") }));
    return { isNew: await sendPost(parts, { ...order, caller: PROGRAM, text, files }) };
  },
};
