import { messageOf } from "../base/errors.js";
import { fetchBytes } from "../base/http.js";
import type { Logger } from "../base/logging/logger.js";
import { readInThread } from "../base/thread.js";
import { HOUR_MS, MINUTE_MS, pause } from "../base/time.js";
import { CATALOG_IDS, type CatalogId, type Prices } from "../core/provider/prices.js";
import type { CatalogJob } from "../models/prices/catalog-worker.js";
import { loadCached, type PricedModels, saveCached, wantedFrom } from "../state/caches/prices.js";
import type { Store } from "../storage/backend.js";

const MAX_CATALOG_BYTES = 16 * 1024 * 1024;

interface Needs {
  store: Store;
  log: Logger;
  snapshot(): PricedModels;
}

/** Keeps the catalogs' prices current until the signal aborts. Nothing waits for it, and it never rejects. */
export async function keepPricesFresh(needs: Needs, signal: AbortSignal): Promise<void> {
  await Promise.all(CATALOG_IDS.map((catalog) => follow(catalog, needs, signal)));
}

async function follow(catalog: CatalogId, needs: Needs, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    try {
      await refresh(catalog, needs.store, needs.snapshot(), signal);
    } catch (error) {
      if (!signal.aborted) needs.log.warn(`No prices from the ${catalog} catalog for now: ${messageOf(error)}.`);
    }
    await pause(HOUR_MS, signal);
  }
}

async function refresh(catalog: CatalogId, store: Store, priced: PricedModels, signal: AbortSignal): Promise<void> {
  const wanted = wantedFrom(catalog, priced);
  if (await loadCached(store, wanted)) return;

  const url = priced.config.models.pricing.catalogs[catalog];
  const bytes = await fetchBytes(url, { signal, limitMs: MINUTE_MS, maxBytes: MAX_CATALOG_BYTES });
  // Parsing megabytes here would hold up every turn.
  const job: CatalogJob = { catalog, bytes, models: wanted.map(({ modelId, name }) => ({ modelId, name })) };
  const found: (Prices | null)[] = JSON.parse(await readInThread("#catalog-worker", job, signal));

  signal.throwIfAborted();
  await saveCached(store, wanted, found);
  await loadCached(store, wanted);
}
