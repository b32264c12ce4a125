import { type APIMessage, MessageType, Routes, SnowflakeUtil } from "discord.js";
import type { MissedQuery, ThreadQuery } from "natter/plugin-sdk";
import type { Api } from "./api.js";
import { nothingIfRefused } from "./errors.js";
import { channelOf } from "./send.js";

const PAGE_SIZE = 100;

/** Everything in a chat after a message, oldest first. A chat that the bot can no longer read has nothing. */
export async function* readHistory(
  api: Api,
  { conversation, afterId, sinceMs, signal }: MissedQuery,
): AsyncGenerator<APIMessage> {
  const route = Routes.channelMessages(channelOf(conversation));
  const earliestId = SnowflakeUtil.generate({ timestamp: sinceMs });
  let after: string | undefined = BigInt(afterId) > earliestId ? afterId : String(earliestId);

  while (after !== undefined) {
    const query = new URLSearchParams({ after, limit: String(PAGE_SIZE) });
    const page: APIMessage[] =
      (await api.callPatiently<APIMessage[]>("GET", route, { query, signal }).catch(nothingIfRefused)) ?? [];
    page.sort((a, b) => Number(BigInt(a.id) - BigInt(b.id)));
    yield* page;
    after = page[PAGE_SIZE - 1]?.id;
  }
}

/** The message that a thread was made from, or else its first, and then its latest replies. */
export async function readThread(
  api: Api,
  { conversation, beforeId, limit, signal }: ThreadQuery,
): Promise<APIMessage[]> {
  const route = Routes.channelMessages(channelOf(conversation));
  const readPage = (params: Record<string, string>) =>
    api.callPatiently<APIMessage[]>("GET", route, { query: new URLSearchParams(params), signal });

  const latest: APIMessage[] = [];
  for (let before: string | undefined = beforeId; before !== undefined && latest.length < limit; ) {
    const page = await readPage({ before, limit: String(Math.min(PAGE_SIZE, limit - latest.length)) });
    latest.push(...page);
    before = page[PAGE_SIZE - 1]?.id;
  }
  const [oldest] = latest.length < limit ? latest.slice(-1) : await readPage({ after: "0", limit: "1" });
  if (!oldest || oldest.id === beforeId) return [];

  // A thread that was made from a message opens with an empty one that points to it.
  const first = (oldest.type === MessageType.ThreadStarterMessage && oldest.referenced_message) || oldest;
  return [first, ...latest.filter(({ id }) => id !== oldest.id).reverse()];
}
