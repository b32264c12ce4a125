import type { Parts } from "../../app/parts.js";
import { messageOf } from "../../base/errors.js";
import { fetchBytes } from "../../base/fetch-json.js";
import { textFromThread } from "../../base/thread.js";
import { HOUR_MS, MINUTE_MS, pause } from "../../base/time.js";
import { CATALOG_IDS, type CatalogId, type Prices } from "../../core/provider/prices.js";
import { cache, loadCached, type Wanted, wantedFrom } from "./cache.js";
import type { CatalogJob } from "./catalog-worker.js";

const MAX_CATALOG_BYTES = 16 * 1024 * 1024;

type Needs = Pick<Parts, "config" | "models" | "store" | "log">;

/** Keeps the catalogs' prices current until the signal aborts. Nothing waits for it, and it never rejects. */
export async function keepPricesFresh(parts: Needs, signal: AbortSignal): Promise<void> {
  await Promise.all(CATALOG_IDS.map((catalog) => follow(catalog, parts, signal)));
}

async function follow(catalog: CatalogId, parts: Needs, signal: AbortSignal): Promise<void> {
  const wanted = wantedFrom(catalog, parts);
  while (wanted.length > 0 && !signal.aborted) {
    try {
      if (!(await loadCached(parts.store, wanted))) await lookUp(catalog, wanted, parts, signal);
    } catch (error) {
      if (!signal.aborted) parts.log.warn(`No prices from the ${catalog} catalog for now: ${messageOf(error)}.`);
    }
    await pause(HOUR_MS, signal);
  }
}

async function lookUp(catalog: CatalogId, wanted: readonly Wanted[], { config, store }: Needs, signal: AbortSignal) {
  const url = config.models.pricing.catalogs[catalog];
  const bytes = await fetchBytes(url, { signal, limitMs: MINUTE_MS, maxBytes: MAX_CATALOG_BYTES });
  // Parsing megabytes here would hold up every turn.
  const job: CatalogJob = { catalog, bytes, models: wanted.map(({ modelId, name }) => ({ modelId, name })) };
  const found: (Prices | null)[] = JSON.parse(await textFromThread("#catalog-worker", job, signal));

  signal.throwIfAborted();
  await store.commit({ changes: wanted.map((model, i) => cache(model, found[i] ?? undefined, store.now())) });
  await loadCached(store, wanted);
}
