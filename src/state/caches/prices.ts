import { createHash } from "node:crypto";
import { DAY_MS } from "../../base/time.js";
import type { CatalogId, PriceList, Prices } from "../../core/provider/prices.js";
import type { ModelsConfig } from "../../models/config.js";
import type { Change, Store } from "../../storage/backend.js";
import { pricesKey } from "./keys.js";

const FRESH_MS = DAY_MS;

export interface PricedModels {
  config: Pick<ModelsConfig, "models">;
  models: { list(): readonly { prices: PriceList }[] };
}

/** One model to look for in one catalog. */
export interface Wanted {
  catalog: CatalogId;
  modelId: string;
  name: string;
  list: PriceList;
  record: string;
}

export function wantedFrom(catalog: CatalogId, { config, models }: PricedModels): Wanted[] {
  // Hashed, as a mirror's address may hold a key.
  const address = createHash("sha256").update(config.models.pricing.catalogs[catalog]).digest("hex").slice(0, 12);
  return models.list().flatMap(({ prices: list }) =>
    list.wantedFrom(catalog).map(({ modelId, name }) => {
      return { catalog, modelId, name, list, record: pricesKey({ catalog, address, name, modelId }) };
    }),
  );
}

/** Gives the models what the store has for them, and says whether all of it is fresh. */
export async function loadCached(store: Store, wanted: readonly Wanted[]): Promise<boolean> {
  const freshness = wanted.map(async ({ catalog, modelId, list, record }) => {
    const { prices, atMs } = await store.get(record);
    list.learn(catalog, modelId, prices ? JSON.parse(prices) : undefined);
    return Math.abs(store.now() - Number(atMs ?? 0)) < FRESH_MS;
  });
  return (await Promise.all(freshness)).every(Boolean);
}

/** Caches a missing price too, or every start would download the catalog again. */
export async function saveCached(store: Store, wanted: readonly Wanted[], found: (Prices | null)[]): Promise<void> {
  const changes = wanted.map(({ record }, i): Change => {
    const fields = { prices: found[i] ? JSON.stringify(found[i]) : null, atMs: String(store.now()) };
    return { op: "set", record, fields, ttlMs: pricesKey.lifetime.ttlMs };
  });
  await store.commit({ changes });
}
