import { setTimeout as sleep } from "node:timers/promises";
import type { webApi } from "@slack/bolt";
import { isFinal, type MissedQuery } from "natter/plugin-sdk";
import { isNotAMember, readingError, refusalOf } from "./errors.js";
import { addresses, type Identity } from "./inbound.js";
import type { SlackMessage } from "./payloads.js";
import type { ReadBudget } from "./read-budget.js";

const PAGE_SIZE = 200;

type Page = { messages?: SlackMessage[]; response_metadata?: { next_cursor?: string } };

/** Slack limits each method apart. */
export type ReadBudgets = Record<"history" | "replies", ReadBudget>;

/** What was said after the cursor, oldest first. Slack's timestamps have one width, so they compare as text. */
export async function readMissed(
  { api, budgets, me }: { api: webApi.WebClient; budgets: ReadBudgets; me: Identity },
  query: MissedQuery,
): Promise<SlackMessage[]> {
  const { conversation, afterId, sinceMs } = query;
  const { id: channel, threadId } = conversation;
  const since = (sinceMs / 1000).toFixed(6);
  const oldest = Number(afterId) * 1000 > sinceMs ? afterId : since;
  const isMissed = ({ ts = "" }: SlackMessage) => ts > oldest;

  const repliesTo = async (ts: string) => {
    const thread = await readAll(
      (page) => api.conversations.replies({ channel, ts, oldest, ...page }),
      budgets.replies,
      query,
    );
    return thread.filter((message) => message.ts !== ts && isMissed(message));
  };
  if (threadId) return repliesTo(threadId);

  // From before the cursor too, as an older message may have gained a reply that calls on the bot.
  const history = await readAll(
    (page) => api.conversations.history({ channel, oldest: since, ...page }),
    budgets.history,
    query,
  );
  const topLevel = history.filter(({ ts, thread_ts = ts }) => thread_ts === ts);
  const missed = topLevel.filter(isMissed);

  for (const parent of topLevel) {
    if (!parent.ts || (parent.latest_reply ?? "") <= oldest) continue;
    // A thread that Slack will not show must not cost the channel its own messages.
    const replies = await repliesTo(parent.ts).catch((error) => (isFinal(error) ? [] : Promise.reject(error)));
    // What was said before the bot was called in must not be answered now that it has joined.
    const joined = isMissed(parent) && addresses(channel, parent, me);
    const first = joined ? 0 : replies.findIndex((reply) => addresses(channel, reply, me));
    if (first >= 0) missed.push(...replies.slice(first));
  }
  return missed.sort((a, b) => ((a.ts ?? "") < (b.ts ?? "") ? -1 : 1));
}

/** Waits out a rate limit here: started over each time, a long read would never finish. */
async function readAll(
  readPage: (page: { cursor?: string; limit: number }) => Promise<Page>,
  budget: ReadBudget,
  query: MissedQuery,
): Promise<SlackMessage[]> {
  const { signal } = query;
  const all: SlackMessage[] = [];
  for (let cursor: string | undefined; cursor !== ""; ) {
    await budget.waitForRoom(query);
    signal.throwIfAborted();
    try {
      const { messages = [], response_metadata } = await readPage({ cursor, limit: PAGE_SIZE });
      all.push(...messages);
      cursor = response_metadata?.next_cursor ?? "";
    } catch (error) {
      if (isNotAMember(error) || refusalOf(error) === "thread_not_found") return [];
      const failure = readingError(error);
      if (!failure.retryAfterMs) throw failure;
      await sleep(failure.retryAfterMs, undefined, { signal });
    }
  }
  return all;
}
