import { type Account, toUnconnectedAccount, WEB } from "../core/channel/account.js";
import type { InboundMessage } from "../core/channel/messages.js";
import { loadUpload } from "../state/files/uploads.js";
import { webChatId } from "../state/outbox/web-address.js";
import type { Store } from "../storage/backend.js";
import { type Caller, holds } from "./api/tokens.js";

const MAX_SENT_BYTES = 50 * 1024 * 1024;

/** Tokens decide who gets this far. Every process has the account, as any of them may run one of its turns. */
export function webAccount(store: Store): Account {
  return toUnconnectedAccount({
    id: WEB,
    settings: { allowFrom: ["*"] },
    files: { maxBytes: MAX_SENT_BYTES, maxPerMessage: 10 },
    preview: { isAvailable: () => true, show: () => undefined },
    async download({ ref }) {
      const bytes = await loadUpload(store, ref);
      return bytes ? new Response(bytes) : new Response(null, { status: 404 });
    },
  });
}

/** A person's chats are threads: each has its own history and settings, and all share that person's files. */
export function blankMessage(caller: Caller, chat: string): InboundMessage {
  return {
    id: "",
    text: "",
    conversation: { id: webChatId(caller.user, chat), kind: "direct", threadId: chat },
    sender: {
      id: caller.user,
      language: caller.language,
      timeZone: caller.timeZone,
      isOwner: holds(caller, "operator.admin"),
    },
  };
}
