/** US dollars per million tokens. */
export interface Rates {
  input: number;
  output: number;
  /** Left out, it is the input price. So is `cacheWrite`. */
  cacheRead?: number;
  cacheWrite?: number;
  /**
   * For a cache write that is kept an hour. Left out, it is twice the input price, as for every model that has such a
   * cache.
   */
  cacheWrite1h?: number;
}

export interface Tariff extends Rates {
  /** A prompt of more than `aboveTokens` puts the whole call at these rates. */
  longContext?: (Rates & { aboveTokens: number })[];
}

/** A model's standard tariff, and those of its other service tiers by the provider's word, such as `priority`. */
export interface Prices extends Tariff {
  serviceTiers?: Record<string, Tariff>;
}

export const CATALOG_IDS = ["litellm", "openrouter"] as const;
export type CatalogId = (typeof CATALOG_IDS)[number];

/** Where a model's public price is to be found. A list that is left out is not asked. */
export interface PriceListing {
  /** The provider's id in LiteLLM's catalog. */
  litellm?: string;
  /** The model's whole id in OpenRouter's catalog. */
  openrouter?: string;
  /** The provider's id in `@pydantic/genai-prices`. */
  bundled?: string;
}

export interface Quote {
  source: "configured" | "provider" | CatalogId | "bundled";
  prices: Prices;
}

/** A model's prices from every source, and those of the models that may answer in its place. */
export interface PriceList {
  /** The best price that is known now. */
  quote(): Quote | undefined;
  /** The prices to try for a call, best first. A later one may know a tier that an earlier one does not. */
  pricesFor(servedModel: string | undefined): Iterable<Prices>;
  /** The models to look up in a catalog, each with the name to look under. */
  wantedFrom(catalog: CatalogId): { modelId: string; name: string }[];
  /** Records what a catalog says of one of those models. */
  learn(catalog: CatalogId, modelId: string, prices: Prices | undefined): void;
}
