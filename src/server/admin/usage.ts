import { amountOf } from "../../core/provider/usage.js";
import { namesOfPerson } from "../../state/people/people.js";
import { nameOfGroup } from "../../state/sessions/directory.js";
import { NO_GROUP, UNKNOWN_GROUP } from "../../state/usage/ledger.js";
import { type UsageRow, usageReport } from "../../state/usage/report.js";
import type { Store } from "../../storage/backend.js";
import type { Handlers } from "../api/dispatch.js";
import { allBudgets } from "./budgets.js";

const MAX_BUDGETS = 50;

export const USAGE: Handlers<"usage.cost" | "usage.budgets"> = {
  async "usage.cost"({ parts }, { largestFirst: unit, from, limit = Number.POSITIVE_INFINITY, ...query }) {
    const { rows: all, ...report } = await usageReport(parts, query);
    if (unit) all.sort((a, b) => amountOf(b, unit) - amountOf(a, unit));
    const rows = all.slice(from, from + limit);
    return { ...report, rows, rowCount: all.length, names: await namesIn(parts.store, [query, ...rows]) };
  },

  "usage.budgets": async ({ parts }) => ({ budgets: (await allBudgets(parts)).slice(0, MAX_BUDGETS) }),
};

/** What the people and the groups are called, by their ids. */
async function namesIn(store: Store, rows: Pick<UsageRow, "sender" | "group">[]): Promise<Record<string, string>> {
  const senders = new Set(rows.flatMap(({ sender }) => sender ?? []));
  const groups = new Set(
    rows.flatMap(({ group = NO_GROUP }) => ([NO_GROUP, UNKNOWN_GROUP].includes(group) ? [] : group)),
  );
  const pairs = await Promise.all([
    ...[...senders].map(async (id) => [id, (await namesOfPerson(store, id)).name]),
    ...[...groups].map(async (id) => [id, await nameOfGroup(store, id)]),
  ]);
  return Object.fromEntries(pairs.filter(([, name]) => name));
}
