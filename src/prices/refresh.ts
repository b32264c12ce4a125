import { messageOf } from "../errors.js";
import type { Parts } from "../parts.js";
import { fetchJson } from "../runtime/fetch-json.js";
import { HOUR_MS, MINUTE_MS, pause } from "../runtime/time.js";
import { cache, loadCached, type Wanted, wantedFrom } from "./cache.js";
import { CATALOG_IDS, type CatalogId } from "./prices.js";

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
  const document = await fetchJson(url, { signal, limitMs: MINUTE_MS, maxBytes: MAX_CATALOG_BYTES });
  const find = (await import("./catalogs.js")).CATALOG_READERS[catalog](document);
  if (!find) throw new Error("the answer holds no prices");

  signal.throwIfAborted();
  await store.commit({ changes: wanted.map((model) => cache(model, find(model))) });
  await loadCached(store, wanted);
}
