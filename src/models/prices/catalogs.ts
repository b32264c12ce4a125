import { z } from "zod";
import { isObject } from "../../core/config/tree.js";
import type { CatalogId, Prices, Rates, Tariff } from "../../core/provider/prices.js";

/** Finds a model in a catalog. An entry that is missing, or that is not wholly understood, gives nothing. */
export type FindPrices = (wanted: { modelId: string; name: string }) => Prices | undefined;

/** A reader for each catalog. It returns `undefined` for a document that prices no model at all. */
export const CATALOG_READERS: Record<CatalogId, (document: unknown) => FindPrices | undefined> = {
  litellm: readLiteLlm,
  openrouter: readOpenRouter,
};

// Well above any model's price, and below a price per million that was taken for one per token.
const MAX_USD_PER_TOKEN = 0.005;

// Many times what either catalog holds. Checking millions of entries would keep a core busy for seconds.
const MAX_ENTRIES = 10_000;

const numeral = z
  .string()
  .regex(/^\d+(\.\d+)?(e-?\d+)?$/i)
  .transform(Number);
const rate = z
  .union([z.number(), numeral])
  .pipe(z.number().min(0).max(MAX_USD_PER_TOKEN))
  .transform((usd) => Math.round(usd * 1e12) / 1e6);
const cacheRate = rate.nullish().transform((usd) => usd ?? undefined);
const rates = z.object({
  input: rate,
  output: rate,
  cacheRead: cacheRate,
  cacheWrite: cacheRate,
  cacheWrite1h: cacheRate,
});
const fields = z.record(z.string(), z.unknown());

type Fields = z.output<typeof fields>;
type Keys = Record<keyof Rates, string>;

function readRates(entry: Fields, keys: Keys, suffix = ""): Rates | undefined {
  const values = Object.entries(keys).map(([name, key]) => [name, entry[key + suffix]]);
  return rates.safeParse(Object.fromEntries(values)).data;
}

/** A tariff with a step left out would price long prompts too low, so it is all of them or nothing. */
function tariffFrom(base: Rates | undefined, steps: [aboveTokens: unknown, Rates | undefined][]): Tariff | undefined {
  const longContext = steps.flatMap(([aboveTokens, step]) =>
    step && typeof aboveTokens === "number" ? [{ ...step, aboveTokens }] : [],
  );
  return base && longContext.length === steps.length ? { ...base, longContext } : undefined;
}

const LITELLM_KEYS: Keys = {
  input: "input_cost_per_token",
  output: "output_cost_per_token",
  cacheRead: "cache_read_input_token_cost",
  cacheWrite: "cache_creation_input_token_cost",
  cacheWrite1h: "cache_creation_input_token_cost_above_1hr",
};

const LITELLM_TIER_SUFFIXES = { priority: "_priority", fast: "_priority", ultrafast: "_ultrafast", flex: "_flex" };

function readLiteLlm(document: unknown): FindPrices | undefined {
  if (!isObject(document)) return undefined;
  const entryOf = (key: string) => (isObject(document[key]) ? document[key] : {});
  const keys = Object.keys(document).slice(0, MAX_ENTRIES);
  if (!keys.some((key) => readRates(entryOf(key), LITELLM_KEYS))) return undefined;

  return ({ modelId, name }) => {
    // A bare key may be another host's price for the same model.
    const isOwn = ({ litellm_provider: host }: Fields) => host === name || host === `${name}_converse`;
    const entry = [`${name}/${modelId}`, modelId].map(entryOf).find(isOwn);
    const isUnderstood = entry && !entry.tiered_pricing && !entry.off_peak_pricing;
    const standard = isUnderstood && liteLlmTariff(entry, "");
    if (!standard) return undefined;

    const tiers = Object.entries(LITELLM_TIER_SUFFIXES).flatMap(([tier, suffix]): [string, Tariff][] => {
      const tariff = liteLlmTariff(entry, suffix);
      return tariff ? [[tier, tariff]] : [];
    });
    return { ...standard, serviceTiers: Object.fromEntries(tiers) };
  };
}

function liteLlmTariff(entry: Fields, tier: string): Tariff | undefined {
  const step = new RegExp(`^${LITELLM_KEYS.input}_above_(\\d+k?)_tokens${tier}$`);
  const sizes = Object.keys(entry).flatMap((key) => step.exec(key)?.[1] ?? []);
  return tariffFrom(
    readRates(entry, LITELLM_KEYS, tier),
    sizes.map((size) => [
      Number(size.replace("k", "000")),
      readRates(entry, LITELLM_KEYS, `_above_${size}_tokens${tier}`),
    ]),
  );
}

const OPENROUTER_KEYS: Keys = {
  input: "prompt",
  output: "completion",
  cacheRead: "input_cache_read",
  cacheWrite: "input_cache_write",
  cacheWrite1h: "input_cache_write_1h",
};

const openRouterModel = z.object({ id: z.string(), pricing: z.looseObject({ overrides: z.array(fields).nullish() }) });

function readOpenRouter(document: unknown): FindPrices | undefined {
  const listed = isObject(document) && Array.isArray(document.data) ? document.data.slice(0, MAX_ENTRIES) : [];
  const models = listed.flatMap((model) => openRouterModel.safeParse(model).data ?? []);
  if (!models.some(({ pricing }) => readRates(pricing, OPENROUTER_KEYS))) return undefined;

  return ({ name }) => {
    const pricing = models.find(({ id }) => id === name)?.pricing;
    const overrides = pricing?.overrides ?? [];
    const goesByTheClock = overrides.some((override) => Object.keys(override).some((key) => key.startsWith("utc_")));
    if (!pricing || goesByTheClock || Number(pricing.request ?? 0) !== 0) return undefined;

    return tariffFrom(
      readRates(pricing, OPENROUTER_KEYS),
      overrides.map((step) => [step.min_prompt_tokens, readRates({ ...pricing, ...step }, OPENROUTER_KEYS)]),
    );
  };
}
