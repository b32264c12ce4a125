import { DAY_MS } from "../../base/time.js";
import type { Store } from "../../storage/backend.js";
import { readSessionKey } from "../sessions/session-key.js";
import { ratedSessionsKey } from "./keys.js";
import { ratingsIn, type StoredRating } from "./ratings.js";

const PAGE_SIZE = 100;

interface Tally {
  up: number;
  down: number;
}

export interface FeedbackReport {
  total: Tally;
  /** One for each agent and model, in the order of their names. */
  rows: ({ agent: string; model: string } & Tally)[];
  /** Newest first. */
  latest: StoredRating[];
}

/** `rating` and `limit` choose what `latest` lists, and leave the counts alone. */
export async function feedbackReport(
  store: Store,
  { days, rating, limit }: { days: number; rating?: StoredRating["rating"]; limit: number },
): Promise<FeedbackReport> {
  const ratings = await ratingsSince(store, store.now() - days * DAY_MS);
  const total = { up: 0, down: 0 };
  const rows = new Map<string, FeedbackReport["rows"][number]>();
  for (const { session, model, rating } of ratings) {
    const { agentId: agent } = readSessionKey(session);
    const row = rows.get(`${agent} ${model}`) ?? { agent, model, up: 0, down: 0 };
    rows.set(`${agent} ${model}`, row);
    row[rating] += 1;
    total[rating] += 1;
  }
  return {
    total,
    rows: [...rows].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row),
    latest: ratings.filter((each) => !rating || each.rating === rating).slice(0, limit),
  };
}

/** Newest first. It stops at the first page of sessions whose ratings are all older. */
async function ratingsSince(store: Store, sinceMs: number): Promise<StoredRating[]> {
  const pages: StoredRating[][] = [];
  for (let from = 0; ; from += PAGE_SIZE) {
    const sessions = await store.members(ratedSessionsKey(), { from, limit: PAGE_SIZE });
    const all = (await Promise.all(sessions.map((session) => ratingsIn(store, session)))).flat();
    const recent = all.filter(({ atMs }) => atMs >= sinceMs);
    pages.push(recent);
    if (sessions.length < PAGE_SIZE || (all.length > 0 && recent.length === 0)) break;
  }
  return pages.flat().sort((a, b) => b.atMs - a.atMs);
}
