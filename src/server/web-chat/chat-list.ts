import { clipLine } from "../../base/text.js";
import type { Parts } from "../../chat/services.js";
import { readChatLog, readChatTitle, recentChats } from "../../state/outbox/chat-log.js";
import { webChatId } from "../../state/outbox/web-address.js";
import { wordsOf } from "../../state/search/words.js";
import { MAX_TITLE_CHARS } from "../api/limits.js";
import type { Checked, Result } from "../api/protocol.js";
import type { ChatRow } from "../api/shapes.js";

type Needs = Pick<Parts, "store" | "registry">;

const TITLE_WITHIN = 20;
const SEARCHED_AT_ONCE = 100;
const LEADING_DIRECTIVE = /^\s*\/(\w+)(?:\s*:\s*|\s+|$)\S*/;

/** The most recently used first. A search finds the titles that hold each of its words. */
export async function listChats(
  parts: Needs,
  user: string,
  { search, from: start, limit }: Checked<"chat.list">,
): Promise<Result<"chat.list">> {
  const words = wordsOf(search);
  const step = words.length > 0 ? SEARCHED_AT_ONCE : limit + 1;
  const chats: ChatRow[] = [];
  for (let from = start; ; from += step) {
    const names = await recentChats(parts.store, user, { from, limit: step });
    const rows = await Promise.all(
      names.map(async (chat) => ({ chat, title: await titleOf(parts, webChatId(user, chat)) })),
    );
    for (const [i, row] of rows.entries()) {
      const title = wordsOf(row.title ?? "").join(" ");
      if (!words.every((word) => title.includes(word))) continue;
      if (chats.length === limit) return { chats, next: from + i };
      chats.push(row);
    }
    if (names.length < step) return { chats };
  }
}

/** The name that its person gave it, or else the first thing that they asked, sent or typed. */
async function titleOf({ store, registry }: Needs, conversationId: string): Promise<string | undefined> {
  const given = await readChatTitle(store, conversationId);
  if (given) return given;

  const opening = await readChatLog(store, conversationId, { from: 0, limit: TITLE_WITHIN });
  const own = opening.filter(({ kind }) => kind === "user");
  const title = [
    ...own.map(({ text = "" }) => withoutDirectives(registry, text)).filter((text) => !text.startsWith("/")),
    ...own.map(({ attachments }) => attachments?.[0]?.name),
    ...own.map(({ text }) => text),
  ].find(Boolean);
  return title && clipLine(title, MAX_TITLE_CHARS);
}

function withoutDirectives(registry: Needs["registry"], text: string): string {
  for (let rest = text; ; ) {
    const [directive = "", name] = LEADING_DIRECTIVE.exec(rest) ?? [];
    if (!name || !registry.findDirective(name.toLowerCase())) return rest.trim();
    rest = rest.slice(directive.length);
  }
}
