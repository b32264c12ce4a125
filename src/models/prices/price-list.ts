import { MINUTE_MS } from "../../base/time.js";
import type { CatalogId, PriceList, PriceListing, Prices, Quote } from "../../core/provider/prices.js";
import { bundledPrices } from "./bundled.js";

export interface PriceListOptions {
  provider: string;
  modelId: string;
  /** The model that fast mode sends in its place. */
  fastModelId?: string;
  /** The price that the configuration or the provider gives for one of this provider's models. */
  local(modelId: string): Quote | undefined;
  /** Returns nothing for a model that has no public price to look up. */
  listing(modelId: string): PriceListing | undefined;
}

/** Takes a price from the configuration or the provider, else from a fetched catalog, else from the bundled table. */
export class LayeredPrices implements PriceList {
  readonly #options: PriceListOptions;
  /** LiteLLM has the vendors' own tiers, but OpenRouter knows best what OpenRouter charges. */
  readonly #catalogs: readonly CatalogId[];
  readonly #fromCatalogs = new Map<string, Prices | undefined>();
  #bundled: { modelId: string; minute: number; prices: Prices | undefined } | undefined;

  constructor(options: PriceListOptions) {
    this.#options = options;
    this.#catalogs = options.provider === "openrouter" ? ["openrouter", "litellm"] : ["litellm", "openrouter"];
  }

  quote(): Quote | undefined {
    const [best] = this.#quotes(this.#options.modelId);
    return best;
  }

  *pricesFor(servedModel: string | undefined): Generator<Prices> {
    for (const { prices } of this.#quotes(this.#billedAs(servedModel))) yield prices;
  }

  wantedFrom(catalog: CatalogId): { modelId: string; name: string }[] {
    const { modelId, fastModelId, local, listing } = this.#options;
    return (fastModelId ? [modelId, fastModelId] : [modelId]).flatMap((id) => {
      const name = local(id) ? undefined : listing(id)?.[catalog];
      return name ? [{ modelId: id, name }] : [];
    });
  }

  learn(catalog: CatalogId, modelId: string, prices: Prices | undefined): void {
    this.#fromCatalogs.set(`${catalog} ${modelId}`, prices);
  }

  /** A server may call its model anything, so a local price holds unless the name is known to be another model's. */
  #billedAs(served: string | undefined): string {
    const { modelId, fastModelId, local } = this.#options;
    if (!served || served === modelId) return modelId;
    if (served === fastModelId || local(served)) return served;
    return local(modelId) || undated(served) === undated(modelId) ? modelId : served;
  }

  /** A generator, so that the bundled table is loaded only if no other source has a price. */
  *#quotes(modelId: string): Generator<Quote> {
    const local = this.#options.local(modelId);
    if (local) return yield local;

    for (const source of this.#catalogs) {
      const prices = this.#fromCatalogs.get(`${source} ${modelId}`);
      if (prices) yield { source, prices };
    }
    const prices = this.#fromTable(modelId);
    if (prices) yield { source: "bundled", prices };
  }

  #fromTable(modelId: string): Prices | undefined {
    const provider = this.#options.listing(modelId)?.bundled;
    if (!provider) return undefined;

    const minute = Math.floor(Date.now() / MINUTE_MS);
    if (this.#bundled?.modelId !== modelId || this.#bundled.minute !== minute) {
      this.#bundled = { modelId, minute, prices: bundledPrices(provider, modelId, minute * MINUTE_MS) };
    }
    return this.#bundled.prices;
  }
}

/** OpenRouter answers for `claude-sonnet-4.5:nitro` as `claude-4.5-sonnet-20250929`. */
function undated(modelId: string): string {
  const bare = modelId.toLowerCase().replace(/^models\/|:[a-z]+$|-(\d{8}|\d{4}-\d\d-\d\d|latest)(?=:|$)/g, "");
  return bare.split("-").sort().join("-");
}
