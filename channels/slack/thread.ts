import type { webApi } from "@slack/bolt";
import type { ThreadQuery } from "natter/plugin-sdk";
import { readingError } from "./errors.js";
import type { SlackMessage } from "./payloads.js";
import type { ReadBudget } from "./read-budget.js";

const PAGE_SIZE = 1000;
const MAX_PAGES = 5;

/** A thread's first message and its latest replies. Slack gives the oldest first, and repeats the first on each page. */
export async function readReplies(
  api: webApi.WebClient,
  budget: ReadBudget,
  { conversation: { id: channel, threadId = "" }, beforeId, limit, signal }: ThreadQuery,
): Promise<SlackMessage[]> {
  const byTime = new Map<string, SlackMessage>();
  const wanted = { channel, ts: threadId, latest: beforeId, limit: limit > 0 ? PAGE_SIZE : 1 };
  let cursor: string | undefined;

  for (let pages = 0; pages < (limit > 0 ? MAX_PAGES : 1) && cursor !== ""; pages += 1) {
    signal.throwIfAborted();
    budget.count();
    const page = await api.conversations
      .replies({ ...wanted, cursor })
      .catch((error) => Promise.reject(readingError(error)));
    const messages: SlackMessage[] = page.messages ?? [];
    for (const message of messages) if (message.ts && message.ts < beforeId) byTime.set(message.ts, message);
    cursor = page.response_metadata?.next_cursor ?? "";
  }
  const all = [...byTime.values()];
  return all.filter((_, i) => i === 0 || i >= all.length - limit);
}
