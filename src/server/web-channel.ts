import { createHash } from "node:crypto";
import { DAY_MS } from "../base/time.js";
import { type Account, toUnconnectedAccount, WEB } from "../core/channel/account.js";
import type { Attachment, InboundMessage } from "../core/channel/messages.js";
import { webChatId } from "../state/outbox/web-address.js";
import { keyOf, type Store } from "../storage/backend.js";
import { type Caller, holds } from "./api/tokens.js";

const UPLOAD_LIFE_MS = DAY_MS;
const uploadOf = (ref: string) => keyOf("upload", ref);

/** Tokens decide who gets this far. Every process has the account, as any of them may run one of its turns. */
export function webAccount(store: Store): Account {
  return toUnconnectedAccount({
    id: WEB,
    settings: { allowFrom: ["*"] },
    preview: { isAvailable: () => true, show: () => undefined },
    async download({ ref }) {
      const { data } = await store.get(uploadOf(ref));
      return data === undefined ? new Response(null, { status: 404 }) : new Response(Buffer.from(data, "base64"));
    },
  });
}

/** A person's chats are threads: each has its own history and settings, and all share that person's files. */
export function blankMessage(caller: Caller, chat: string): InboundMessage {
  return {
    id: "",
    text: "",
    conversation: { id: webChatId(caller.user, chat), kind: "direct", threadId: chat },
    sender: { id: caller.user, language: caller.language, isOwner: holds(caller, "operator.admin") },
  };
}

/** Kept in the store, where a worker on another machine can fetch it. */
export async function upload(
  store: Store,
  { data, ...facts }: { data: string; name?: string; mediaType?: string },
): Promise<Attachment> {
  const ref = createHash("sha256").update(data).digest("hex");
  await store.commit({ changes: [{ op: "set", record: uploadOf(ref), fields: { data }, ttlMs: UPLOAD_LIFE_MS }] });
  return { ...facts, ref, sizeBytes: Buffer.byteLength(data, "base64") };
}
