import { type APIMessage, Routes, SnowflakeUtil } from "discord.js";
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

/** The message that a thread was made from, or a forum post's first, and then its latest replies. */
export async function readThread(
  api: Api,
  { conversation, beforeId, limit, signal }: ThreadQuery,
): Promise<APIMessage[]> {
  const threadId = channelOf(conversation);
  // Either has the id of the thread. A post's is in the thread, and the other in the channel above it.
  const firstIn = (channelId: string) =>
    api
      .callPatiently<APIMessage>("GET", Routes.channelMessage(channelId, threadId), { signal })
      .catch(nothingIfRefused);

  const latest: APIMessage[] = [];
  for (let before: string | undefined = beforeId; before !== undefined && latest.length < limit; ) {
    const query = new URLSearchParams({ before, limit: String(Math.min(PAGE_SIZE, limit - latest.length)) });
    const page: APIMessage[] = await api.callPatiently("GET", Routes.channelMessages(threadId), { query, signal });
    latest.push(...page);
    before = page[PAGE_SIZE - 1]?.id;
  }
  const first =
    latest.find(({ id }) => id === threadId) ?? (await firstIn(conversation.id)) ?? (await firstIn(threadId));
  return [...(first ? [first] : []), ...latest.filter(({ id }) => id !== threadId).reverse()];
}
