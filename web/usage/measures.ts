import { amountOf, hasCost, hasCounts, NANO_PER_USD, type Spend, type Unit } from "../../src/core/provider/usage.js";
import { formatTokens, formatUsd } from "../../src/models/usage/format.js";
import { isolated } from "../parts/isolated.js";
import { language, t } from "../texts/texts.js";

/** A table shows hundredths of a cent. */
const STEP_NANO_USD = NANO_PER_USD / 10_000;

export const FORMATS: Record<Unit, (amount: number) => string> = { usd: formatUsd, tokens: formatTokens };

export const formatCount = (count: number) => count.toLocaleString(language, { numberingSystem: "latn" });

export const formatSteps = (steps: number) => `$${((steps * STEP_NANO_USD) / NANO_PER_USD).toFixed(4)}`;

/** What was not reported is not zero, and a sum that lacks some of it says so. */
export function describe(spend: Spend, unit: Unit, figure = FORMATS[unit](amountOf(spend, unit))): string {
  const [isKnown, missing] =
    unit === "usd" ? [hasCost(spend), spend.unpricedCalls] : [hasCounts(spend), spend.unknownCalls];
  if (!isKnown) return t.usage.unknown;
  return missing > 0 ? t.usage.atLeast(isolated(figure)) : figure;
}

/** Rounds costs so that they add up to their rounded total: the largest remainders go up, and the others down. */
export function roundTogether(spends: readonly Spend[]): number[] {
  const exact = spends.map(({ nanoUsd }) => nanoUsd / STEP_NANO_USD);
  const sum = (amounts: number[]) => amounts.reduce((total, amount) => total + amount, 0);
  const short = Math.round(sum(exact)) - sum(exact.map(Math.floor));
  const byRemainder = [...exact.entries()].sort(([, a], [, b]) => (b % 1) - (a % 1));
  const raised = new Set(byRemainder.slice(0, short).map(([i]) => i));
  return exact.map((amount, i) => Math.floor(amount) + (raised.has(i) ? 1 : 0));
}
