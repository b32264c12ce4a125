import { NatterError } from "../base/errors.js";
import { printable } from "../base/text.js";
import { en } from "../base/texts/en.js";
import { describeCost } from "../chat/reply/footer.js";
import { check } from "../core/config/check.js";
import { hasCounts, type Spend, type Usage } from "../core/provider/usage.js";
import { formatTokens } from "../models/usage/format.js";
import { toCsv } from "../server/admin/usage-csv.js";
import { type UsageReport, usageQuery } from "../state/usage/report.js";
import { operate } from "./admin.js";
import type { CommonFlags } from "./context.js";
import { formatTable } from "./table.js";

interface Flags extends CommonFlags {
  by?: string;
  days?: string;
  until?: string;
  sender?: string;
  group?: string;
  json?: boolean;
  csv?: boolean;
}

const tokens = (counter: keyof Usage) => (spend: Spend) => {
  if (!hasCounts(spend)) return en.unknown;
  return spend.unknownCalls > 0 ? en.usage.atLeast(formatTokens(spend[counter])) : formatTokens(spend[counter]);
};

const COLUMNS: Record<string, (spend: Spend) => string> = {
  Calls: ({ calls }) => String(calls),
  In: tokens("input"),
  Out: tokens("output"),
  "Cache read": tokens("cacheRead"),
  "Cache write": tokens("cacheWrite"),
  Tokens: tokens("total"),
  Cost: (spend) => describeCost(spend, en) ?? en.unknown,
};

export async function usage(flags: Flags): Promise<void> {
  const { by, days, until, sender, group } = flags;
  const { value: query, faults } = check(usageQuery, { by: by?.split(","), days, until, sender, group });
  if (faults) {
    const lines = faults.map(({ path: [flag], message }) => `--${String(flag)} ${message}`);
    throw new NatterError(lines.join("\n"), { code: "bad_flag" });
  }

  const asked = { ...query, withNames: false };
  const { names: _names, rowCount: _rowCount, ...report } = await operate(flags, "usage.cost", asked);
  if (flags.csv) process.stdout.write(toCsv(report));
  else console.log(flags.json ? JSON.stringify(report, null, 2) : toTable(report));
}

function toTable({ from, until, timeZone, by, rows, total }: UsageReport): string {
  const period = `from ${from} to ${until} (${timeZone})`;
  if (total.calls === 0) return `No model calls ${period}.`;

  const numbers = (spend: Spend) => Object.values(COLUMNS).map((cellOf) => cellOf(spend));
  const cells = [
    [...by.map((name) => name.charAt(0).toUpperCase() + name.slice(1)), ...Object.keys(COLUMNS)],
    ...rows.map((row) => [...by.map((name) => printable(row[name] ?? "")), ...numbers(row)]),
    [...by.map((_, i) => (i === 0 ? "Total" : "")), ...numbers(total)],
  ];
  const gaps = [
    ...(total.unknownCalls > 0 ? [`Calls of unknown usage, missing from the tokens: ${total.unknownCalls}`] : []),
    ...(total.unpricedCalls > 0 ? [`Calls of unknown cost: ${total.unpricedCalls}`] : []),
  ];
  return [`Usage ${period}`, formatTable(cells, by.length), ...gaps].join("\n");
}
