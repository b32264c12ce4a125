import type { Unit } from "../../src/core/provider/usage.js";
import { hasCost, type Spend } from "../../src/core/provider/usage.js";
import { formatTokens, formatUsd } from "../../src/models/usage/format.js";

export const FORMATS: Record<Unit, (amount: number) => string> = { usd: formatUsd, tokens: formatTokens };

export const amountOf = (spend: Spend, unit: Unit) => (unit === "usd" ? spend.nanoUsd : spend.total);

/** Calls without a price are not free, so they get a dash and not $0.00. */
export const costOf = (spend: Spend) => (hasCost(spend) ? formatUsd(spend.nanoUsd) : "–");
