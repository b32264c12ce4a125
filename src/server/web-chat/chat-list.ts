import { clip } from "../../base/text.js";
import { readChatLog, recentChats } from "../../state/outbox/chat-log.js";
import { webChatId } from "../../state/outbox/web-address.js";
import type { Store } from "../../storage/backend.js";
import type { ChatRow } from "../api/shapes.js";
import type { Caller } from "../api/tokens.js";

const TITLE_LENGTH = 80;
const TITLE_WITHIN = 10;

/** The most recently used first. */
export async function listChats(store: Store, caller: Caller, limit: number): Promise<ChatRow[]> {
  const rows = (await recentChats(store, caller.user, limit)).map(async (chat) => {
    const opening = await readChatLog(store, webChatId(caller.user, chat), { from: 0, limit: TITLE_WITHIN });
    const said = opening.find(({ kind, text }) => kind === "user" && text && !text.startsWith("/"))?.text;
    return { chat, title: said && clip(said, TITLE_LENGTH) };
  });
  return Promise.all(rows);
}
