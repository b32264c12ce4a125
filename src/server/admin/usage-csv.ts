import { hasCost, hasCounts, type Spend, type Usage } from "../../core/provider/usage.js";
import { exactUsd } from "../../models/usage/format.js";
import type { UsageReport, UsageRow } from "../../state/usage/report.js";

type Cell = (spend: Spend) => string | number;

const tokens =
  (counter: keyof Usage): Cell =>
  (spend) =>
    hasCounts(spend) ? spend[counter] : "";

/** What is unknown is left empty, as 0 would be a claim. */
const COLUMNS: Record<string, Cell> = {
  calls: ({ calls }) => calls,
  input_tokens: tokens("input"),
  output_tokens: tokens("output"),
  cache_read_tokens: tokens("cacheRead"),
  cache_write_tokens: tokens("cacheWrite"),
  total_tokens: tokens("total"),
  cost_usd: (spend) => (hasCost(spend) ? exactUsd(spend.nanoUsd) : ""),
  unknown_calls: ({ unknownCalls }) => unknownCalls,
  unpriced_calls: ({ unpricedCalls }) => unpricedCalls,
};

/** It has no row of totals, which a sum over a column would count again. `more` has further columns of text. */
export function toCsv(
  { by, rows }: Pick<UsageReport, "by" | "rows">,
  more: Record<string, (row: UsageRow) => string> = {},
): string {
  const lines = rows.map((row) => [
    ...by.map((dimension) => asText(row[dimension] ?? "")),
    ...Object.values(more).map((labelOf) => asText(labelOf(row))),
    ...Object.values(COLUMNS).map((cellOf) => cellOf(row)),
  ]);
  return [[...by, ...Object.keys(more), ...Object.keys(COLUMNS)], ...lines]
    .map((cells) => `${cells.join(",")}\r\n`)
    .join("");
}

/** A spreadsheet runs a cell that starts like a formula, quoted or not, and in some locales starts a cell at a `;`. */
function asText(label: string): string {
  const inert = label.replace(/\p{Cc}+/gu, " ").replace(/(^|[;,])(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return /[",;]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
