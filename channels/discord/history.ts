import { setTimeout as sleep } from "node:timers/promises";
import { type APIMessage, Routes, SnowflakeUtil } from "discord.js";
import { type MissedQuery, NatterError } from "natter/plugin-sdk";
import type { Api } from "./api.js";
import { Refusal } from "./errors.js";
import { channelOf } from "./send.js";

const PAGE_SIZE = 100;

/** Everything in a chat after a message, oldest first. A chat that the bot can no longer read has nothing. */
export async function* readHistory(
  api: Api,
  { conversation, afterId, sinceMs, signal }: MissedQuery,
): AsyncGenerator<APIMessage> {
  const earliestId = SnowflakeUtil.generate({ timestamp: sinceMs });
  let after: string | undefined = BigInt(afterId) > earliestId ? afterId : String(earliestId);

  while (after !== undefined) {
    const page: APIMessage[] = await readPage(api, channelOf(conversation), after, signal);
    page.sort((a, b) => Number(BigInt(a.id) - BigInt(b.id)));
    yield* page;
    after = page[PAGE_SIZE - 1]?.id;
  }
}

async function readPage(api: Api, chatId: string, after: string, signal: AbortSignal): Promise<APIMessage[]> {
  const query = new URLSearchParams({ after, limit: String(PAGE_SIZE) });
  try {
    return await api.call<APIMessage[]>("GET", Routes.channelMessages(chatId), { query, signal });
  } catch (error) {
    if (error instanceof Refusal) return [];
    if (!(error instanceof NatterError && error.retryAfterMs)) throw error;
    // Natter would begin again at the first page, and a long history would meet the same limit each time.
    await sleep(error.retryAfterMs, undefined, { signal });
    return readPage(api, chatId, after, signal);
  }
}
