import { inBatches } from "../../base/slices.js";
import { amountOf } from "../../core/provider/usage.js";
import { namesOfPerson } from "../../state/people/people.js";
import { nameOfGroup } from "../../state/sessions/directory.js";
import { NO_GROUP, UNKNOWN_GROUP } from "../../state/usage/ledger.js";
import { type UsageRow, usageReport } from "../../state/usage/report.js";
import type { Store } from "../../storage/backend.js";
import type { Handlers } from "../api/dispatch.js";
import { fullestBudgets } from "./budgets.js";

const MAX_BUDGETS = 50;

export const USAGE: Handlers<"usage.cost" | "usage.budgets"> = {
  async "usage.cost"({ parts }, { largestFirst: unit, withNames, from, limit = Number.POSITIVE_INFINITY, ...query }) {
    const { rows: all, ...report } = await usageReport(parts, query);
    if (unit) all.sort((a, b) => amountOf(b, unit) - amountOf(a, unit));
    const rows = all.slice(from, from + limit);
    const names = withNames ? await namesIn(parts.store, [query, ...rows]) : {};
    return { ...report, rows, rowCount: all.length, names };
  },

  "usage.budgets": async ({ parts }) => ({ budgets: await fullestBudgets(parts, MAX_BUDGETS) }),
};

/** What the people and the groups are called, by their ids. */
async function namesIn(store: Store, rows: Pick<UsageRow, "sender" | "group">[]): Promise<Record<string, string>> {
  const senders = new Set(rows.flatMap(({ sender }) => sender ?? []));
  const groups = new Set(
    rows.flatMap(({ group = NO_GROUP }) => ([NO_GROUP, UNKNOWN_GROUP].includes(group) ? [] : group)),
  );
  const names = new Map<string, string>();
  async function lookUp(ids: Set<string>, nameOf: (id: string) => Promise<string | undefined>) {
    for await (const batch of inBatches([...ids])) {
      const found = await Promise.all(batch.map(async (id) => [id, await nameOf(id)] as const));
      for (const [id, name] of found) if (name) names.set(id, name);
    }
  }
  await lookUp(senders, async (id) => (await namesOfPerson(store, id)).name);
  await lookUp(groups, (id) => nameOfGroup(store, id));
  return Object.fromEntries(names);
}
