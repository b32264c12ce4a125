import { createRequire } from "node:module";
import type { ModelPrice, PriceVariant } from "@pydantic/genai-prices";
import { lazily } from "../../base/lazily.js";
import type { Prices, Rates, Tariff } from "../../core/provider/prices.js";

// Required and not imported, as checking a configuration is synchronous.
export const bundledTable = lazily((): typeof import("@pydantic/genai-prices") =>
  createRequire(import.meta.url)("@pydantic/genai-prices"),
);

/** The offline table's prices at a moment, as some change on a date or with the hour. */
export function bundledPrices(providerId: string, modelId: string, atMs: number): Prices | undefined {
  const found = bundledTable().calcPrice({}, modelId, { providerId, timestamp: new Date(atMs) });
  const standard = found && tariffOf(found.model_price);
  if (!standard) return undefined;

  const tiers = (found.model.price_variants ?? []).flatMap((variant): [string, Tariff][] => {
    const { service_tier: tier, ...otherConditions } = variant.when;
    const tariff = tariffOf(variant.prices);
    return tier && tariff && Object.keys(otherConditions).length === 0 && hasBegun(variant, atMs)
      ? [[tier, tariff]]
      : [];
  });
  // Of two variants for one tier, the table means the first.
  return { ...standard, serviceTiers: Object.fromEntries(tiers.reverse()) };
}

function hasBegun({ constraint }: PriceVariant, atMs: number): boolean {
  return !constraint || (constraint.type === "start_date" && Date.parse(constraint.start_date) <= atMs);
}

function tariffOf(price: ModelPrice): Tariff | undefined {
  const steps = Object.values(price).flatMap((rate) => (typeof rate === "object" ? rate.tiers : []));
  const longContext = [...new Set(steps.map(({ start }) => start))].flatMap((aboveTokens) => {
    const rates = ratesAt(price, aboveTokens + 1);
    return rates ? [{ ...rates, aboveTokens }] : [];
  });
  const base = ratesAt(price, 0);
  return base && { ...base, longContext };
}

function ratesAt(price: ModelPrice, promptTokens: number): Rates | undefined {
  const rate = (key: string) => {
    const value = price[`${key}_mtok`];
    if (typeof value !== "object") return value;
    return value.tiers.findLast(({ start }) => promptTokens > start)?.price ?? value.base;
  };

  const [input, output] = [rate("input"), rate("output")];
  if (input === undefined || output === undefined) return undefined;
  return {
    input,
    output,
    cacheRead: rate("cache_read"),
    cacheWrite: rate("cache_write"),
    cacheWrite1h: rate("cache_write_1h"),
  };
}
