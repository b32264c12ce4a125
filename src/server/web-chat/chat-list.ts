import { clip } from "../../base/text.js";
import { readChatLog } from "../../state/outbox/chat-log.js";
import { keyOf, type Store } from "../../storage/backend.js";
import type { ChatRow } from "../api/shapes.js";
import type { Caller } from "../api/tokens.js";
import { blankMessage } from "../web-channel.js";

const TITLE_LENGTH = 80;
const TITLE_WITHIN = 10;

const chatsOf = ({ user }: Caller) => keyOf("chats", user);

export function markChatUsed(store: Store, caller: Caller, chat: string): Promise<boolean> {
  return store.commit({ changes: [{ op: "index", index: chatsOf(caller), member: chat, score: -store.now() }] });
}

/** The most recently used first. */
export async function listChats(store: Store, caller: Caller, limit: number): Promise<ChatRow[]> {
  const rows = (await store.members(chatsOf(caller), { limit })).map(async (chat) => {
    const opening = await readChatLog(store, blankMessage(caller, chat).conversation.id, {
      from: 0,
      limit: TITLE_WITHIN,
    });
    const said = opening.find(({ kind, text }) => kind === "user" && text && !text.startsWith("/"))?.text;
    return { chat, title: said && clip(said, TITLE_LENGTH) };
  });
  return Promise.all(rows);
}
