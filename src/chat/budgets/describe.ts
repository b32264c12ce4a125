import type { Texts } from "../../base/texts/catalog.js";
import { formatTokens, formatUsd } from "../../models/usage/format.js";
import type { Reading } from "../../state/budgets/meters.js";

/** `💰 You today: $1.20 of $2.00 left` */
export function describeLeft(reading: Reading, texts: Texts): string {
  const { payer, period, limit, spent } = reading;
  const { budget } = texts;
  return budget.left(
    budget.whose[payer.scope],
    budget.period[period],
    share(Math.max(0, limit - spent), reading, texts),
  );
}

export function describeWarning(reading: Reading, texts: Texts): string {
  const { payer, period, spent } = reading;
  const { budget } = texts;
  return budget.warning(budget.payer[payer.scope](payer.id), budget.period[period], share(spent, reading, texts));
}

function share(part: number, { unit, limit, isEstimate }: Reading, { budget }: Texts): string {
  const format = unit === "usd" ? formatUsd : formatTokens;
  const exact = budget.share[unit](format(part), format(limit));
  return isEstimate ? budget.about(exact) : exact;
}
