import { z } from "zod";
import { daysEnding } from "../../base/time.js";
import { choice, count, text } from "../../core/config/values.js";
import { addSpend, type Spend, spendOf } from "../../core/provider/usage.js";
import type { Store } from "../../storage/backend.js";
import { type Line, linesOn, spendOn, today, withSpend } from "./ledger.js";

const DIMENSIONS = ["day", "model", "agent", "sender", "group", "cause"] as const satisfies (keyof Line)[];
export type Dimension = (typeof DIMENSIONS)[number];

const FILTERS = ["sender", "group", "model"] as const;
const MAX_DAYS = 3660;

export const usageQuery = z.strictObject({
  by: z.array(choice(DIMENSIONS)).default(["day"]),
  days: count.max(MAX_DAYS).default(30),
  /** The last day. Defaults to today. */
  until: z.iso.date({ error: "must be a date, such as 2030-01-31." }).optional(),
  /** Only this person's calls, as `telegram:123`. */
  sender: text.optional(),
  /** Only those in this group, as `telegram:-100`. */
  group: text.optional(),
  model: text.optional(),
});

export type UsageQuery = z.output<typeof usageQuery>;

export type UsageRow = Partial<Line> & Spend;

export interface UsageReport {
  /** Both days are included. */
  from: string;
  until: string;
  timeZone: string;
  by: Dimension[];
  /** In the order of their labels. */
  rows: UsageRow[];
  total: Spend;
}

/** Its work grows with the days and with the people and models active on each, and not with the calls. */
export async function usageReport(
  { store, timeZone }: { store: Store; timeZone: string },
  { by: asked, days: dayCount, until = today({ store, timeZone }), ...only }: UsageQuery,
): Promise<UsageReport> {
  const by = [...new Set(asked)];
  const days = daysEnding(until, dayCount);
  const groups = new Map<string, UsageRow>();
  let total = spendOf([]);
  const filters = FILTERS.filter((name) => only[name] !== undefined);
  const isWanted = (line: Line) => filters.every((name) => line[name] === only[name]);
  const isSplit = filters.length > 0 || by.some((dimension) => dimension !== "day");

  function enter(line: Partial<Line> & { spend: Spend }): void {
    const row: Partial<Line> = {};
    for (const dimension of by) Object.assign(row, { [dimension]: line[dimension] });
    const key = Object.values(row).join("\0");
    groups.set(key, Object.assign(row, addSpend(line.spend, groups.get(key))));
    total = addSpend(line.spend, total);
  }

  for (const day of days) {
    if (!isSplit) (await readWholeDay(store, day)).forEach(enter);
    else for await (const lines of linesOn(store, day)) (await withSpend(store, lines.filter(isWanted))).forEach(enter);
    // SQLite answers without yielding, and replies must not wait for a long report.
    await new Promise(setImmediate);
  }
  const rows = [...groups].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row);
  return { from: days[0] ?? until, until, timeZone, by, rows, total };
}

/** One line for everybody, from the day's running total. */
async function readWholeDay(store: Store, day: string): Promise<(Partial<Line> & { spend: Spend })[]> {
  const spend = await spendOn(store, day);
  return spend.calls > 0 ? [{ day, spend }] : [];
}
