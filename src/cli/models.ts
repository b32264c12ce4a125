import type { Setup } from "../app/services.js";
import { messageOf } from "../base/errors.js";
import type { Logger } from "../base/logging/logger.js";
import { CATALOG_IDS, type Quote } from "../core/provider/prices.js";
import type { Model } from "../core/provider/provider.js";
import { formatTokens } from "../models/usage/format.js";
import { loadCached, wantedFrom } from "../state/caches/prices.js";
import { configuredKind, hasDatabase, openBackend } from "../storage/open.js";
import { type CommonFlags, loadForAdmin } from "./context.js";
import { formatTable } from "./table.js";

const SOURCES: Record<Quote["source"], string> = {
  configured: "configuration",
  provider: "provider",
  litellm: "LiteLLM",
  openrouter: "OpenRouter",
  bundled: "bundled table",
};

const COLUMNS: Record<string, (model: Model) => string> = {
  Model: ({ ref, alias }) => (alias ? `${ref} (${alias})` : ref),
  Window: ({ contextWindow }) => formatTokens(contextWindow),
  Input: ({ input = ["text"] }) => input.join(", "),
  "$ per 1m in / out": ({ cost }) => (cost ? `${cost.input} / ${cost.output}` : "unknown"),
  "Price from": ({ prices }) => {
    const source = prices.quote()?.source;
    return source ? SOURCES[source] : "-";
  },
  Fast: ({ hasFastRoute }) => (hasFastRoute ? "yes" : "no"),
  Default: ({ thinking }) =>
    thinking.levels.find(({ id }) => id === thinking.defaultLevel)?.label ?? thinking.defaultLevel,
  "Thinking levels": ({ thinking }) => thinking.levels.map(({ id, label }) => label ?? id).join(", "),
};

export async function list(flags: CommonFlags): Promise<void> {
  const { setup, log } = await loadForAdmin(flags);
  await loadCatalogPrices(setup, log);
  await Promise.all(setup.models.list().map(({ askServer }) => askServer?.(console.error)));

  const rows = setup.models.list().map((model) => Object.values(COLUMNS).map((cellOf) => cellOf(model)));
  console.log(formatTable([Object.keys(COLUMNS), ...rows]));
}

/** Only what a running bot has stored: listing models downloads nothing, and makes no database. */
async function loadCatalogPrices(setup: Setup, log: Logger): Promise<void> {
  const wanted = CATALOG_IDS.flatMap((catalog) => wantedFrom(catalog, setup));
  if (wanted.length === 0 || (configuredKind(setup) === "sqlite" && !hasDatabase(setup))) return;

  try {
    const { store, close } = await openBackend(setup, { log, exclusive: false });
    await loadCached(store, wanted).finally(close);
  } catch (error) {
    console.error(`Prices from the catalogs are left out. ${messageOf(error)}`);
  }
}
