import type { Prices, Rates, Tariff } from "../../core/provider/prices.js";
import type { Model } from "../../core/provider/provider.js";
import type { CallUsage } from "../../core/provider/usage.js";
import { type CallRecord, promptTokens } from "../../core/provider/usage.js";

const STANDARD_TIERS = new Set(["", "default", "standard", "standard_only", "auto", "on_demand"]);
const DISCOUNTED_TIERS = new Set(["flex", "batch"]);
/** What a fast tier or a fast model is taken to cost, as a multiple of the standard price. */
const SURCHARGE = 2.5;

/** What a call costs in billionths of a dollar, or `undefined` if any rate that it needs is not known. */
export function charge(prices: Prices, usage: CallUsage, promptSize: number): number | undefined {
  const rates = ratesFor(prices, usage.servedTier?.toLowerCase() ?? "", promptSize);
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

/** For a call that `charge` has no price for. It errs on the high side, as a cap has to hold. */
export function estimateCharge(prices: Prices, usage: CallUsage, promptSize: number): number {
  const rates = ratesFor(prices, "", promptSize) ?? prices;
  const scale = prices.input > 0 ? rates.input / prices.input : 1;
  const cacheRate = (name: "cacheRead" | "cacheWrite") => rates[name] ?? (prices[name] ?? prices.input) * scale;
  const complete = { ...rates, cacheRead: cacheRate("cacheRead"), cacheWrite: cacheRate("cacheWrite") };

  const standard = charge(complete, { ...usage, servedTier: undefined }, promptSize) ?? 0;
  return DISCOUNTED_TIERS.has(usage.servedTier?.toLowerCase() ?? "") ? standard : Math.ceil(SURCHARGE * standard);
}

function ratesFor(prices: Prices, tier: string, promptSize: number): Rates | undefined {
  const longRates = ({ longContext = [] }: Tariff) =>
    longContext.filter(({ aboveTokens }) => promptSize > aboveTokens).sort((a, b) => b.aboveTokens - a.aboveTokens)[0];

  const standard = longRates(prices);
  if (STANDARD_TIERS.has(tier)) return standard ?? prices;

  const tariff = Object.entries(prices.serviceTiers ?? {}).find(([name]) => name.toLowerCase() === tier)?.[1];
  return tariff && (longRates(tariff) ?? (standard ? undefined : tariff));
}

/** Prices a call as the model and the tier that served it. Where that price is not known, the call has no cost. */
export function recordCall(model: Pick<Model, "ref" | "prices">, usage: CallUsage | undefined): CallRecord {
  if (!usage) return { model: model.ref, usage };

  for (const prices of model.prices.pricesFor(usage.servedModel)) {
    const nanoUsd = charge(prices, usage, promptTokens(usage));
    if (nanoUsd !== undefined) return { model: model.ref, usage: { ...usage, cost: { nanoUsd } } };
  }
  return { model: model.ref, usage };
}
