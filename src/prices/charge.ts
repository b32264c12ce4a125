import type { CallUsage } from "../usage/usage.js";
import type { Prices, Rates, Tariff } from "./prices.js";

const STANDARD_TIERS = new Set(["", "default", "standard", "standard_only", "auto", "on_demand"]);

/** What a call costs in billionths of a dollar, or `undefined` if any rate that it needs is not known. */
export function charge(prices: Prices, usage: CallUsage, promptTokens: number): number | undefined {
  const rates = ratesFor(prices, usage.servedTier?.toLowerCase() ?? "", promptTokens);
  if (!rates) return undefined;

  // Where the standard tariff has a cache rate, a tier that lacks one has a rate that we were not told.
  const cacheRate = (name: "cacheRead" | "cacheWrite") =>
    rates[name] ?? (prices[name] === undefined ? rates.input : undefined);
  const keptAnHour = Math.min(usage.cacheWrite1h ?? 0, usage.cacheWrite);
  const items: [tokens: number, rate: number | undefined][] = [
    [usage.input, rates.input],
    [usage.output, rates.output],
    [usage.cacheRead, cacheRate("cacheRead")],
    [usage.cacheWrite - keptAnHour, cacheRate("cacheWrite")],
    [keptAnHour, rates.cacheWrite1h ?? 2 * rates.input],
  ];

  let picoUsd = 0n;
  for (const [tokens, rate] of items) {
    if (tokens === 0) continue;
    if (rate === undefined || !Number.isSafeInteger(tokens) || tokens < 0) return undefined;
    picoUsd += BigInt(tokens) * BigInt(Math.round(rate * 1e6));
  }
  return Number((picoUsd + 500n) / 1000n);
}

function ratesFor(prices: Prices, tier: string, promptTokens: number): Rates | undefined {
  const longRates = ({ longContext = [] }: Tariff) =>
    longContext
      .filter(({ aboveTokens }) => promptTokens > aboveTokens)
      .sort((a, b) => b.aboveTokens - a.aboveTokens)[0];

  const standard = longRates(prices);
  if (STANDARD_TIERS.has(tier)) return standard ?? prices;

  const tariff = Object.entries(prices.serviceTiers ?? {}).find(([name]) => name.toLowerCase() === tier)?.[1];
  return tariff && (longRates(tariff) ?? (standard ? undefined : tariff));
}
