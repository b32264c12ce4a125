import { z } from "zod";
import { clipLine } from "../../../base/text.js";
import { SECOND_MS } from "../../../base/time.js";
import { type ConfigFault, oneOf } from "../../../core/config/faults.js";
import type { Plugin } from "../../../core/plugin/plugin.js";
import type { SearchProvider, SearchResult } from "../../../core/tool/search.js";
import { defineTool } from "../../../core/tool/tool.js";
import type { SearchSettings } from "./config.js";
import { SEARCH_PROVIDERS } from "./search-providers.js";

/** The most that Brave and Tavily take. */
const MAX_QUERY_CHARS = 400;
const MAX_TITLE_CHARS = 200;
const MAX_URL_CHARS = 2000;
const MAX_SNIPPET_CHARS = 600;

/** `providers` is asked at each search, as plugins add theirs later. Of two with one id, the later is used. */
export function searchPlugin(settings: SearchSettings | undefined, providers: () => readonly SearchProvider[]): Plugin {
  return {
    name: "Natter",
    setup(api) {
      for (const provider of SEARCH_PROVIDERS) api.addSearchProvider(provider);
      if (settings) api.addTool(webSearchTool(settings, providers));
    },
  };
}

export function searchFaults(
  settings: SearchSettings | undefined,
  providers: readonly SearchProvider[],
): ConfigFault[] {
  if (!settings) return [];
  const path = ["tools", "web", "search"];
  const known = oneOf("search provider", [...new Set(providers.map(({ id }) => id))]);
  const missing = (chosen(settings, providers)?.needs ?? []).filter((key) => !settings[key]);
  return [
    ...known(settings.provider.toLowerCase(), [...path, "provider"]),
    ...missing.map((key) => ({ path: [...path, key], message: `is missing, and ${settings.provider} needs it.` })),
  ];
}

const chosen = ({ provider }: SearchSettings, providers: readonly SearchProvider[]) =>
  providers.findLast(({ id }) => id === provider.toLowerCase());

const webSearchTool = (settings: SearchSettings, providers: () => readonly SearchProvider[]) =>
  defineTool({
    name: "web_search",
    description: "Search the web. Gives titles, addresses and excerpts.",
    emoji: "🔍",
    repeatable: true,
    timeoutMs: 30 * SECOND_MS,
    input: z.object({ query: z.string().trim().min(1).max(MAX_QUERY_CHARS) }),
    summarize: ({ query }) => query,

    async run({ query }, { pay, signal }) {
      const { baseUrl, apiKey, maxResults, cost } = settings;
      const provider = chosen(settings, providers());
      if (!provider) throw new Error(`There is no search provider "${settings.provider}".`);

      const expense = { name: `search/${provider.id}`, usd: cost?.perSearch ?? provider.usdPerSearch, signal };
      const results = await pay(expense, () => provider.search({ query, maxResults, baseUrl, apiKey, signal }));
      const shown = results.filter(({ url }) => /^https?:\/\/\S+$/i.test(url) && url.length <= MAX_URL_CHARS);
      return shown.slice(0, maxResults).map(describe).join("\n\n") || "Nothing found. Try other words.";
    },
  });

/** Each part is one line, so that a page cannot pass its text off as another result. */
function describe({ title, url, snippet = "" }: SearchResult, index: number): string {
  const excerpt = clipLine(snippet, MAX_SNIPPET_CHARS);
  return `${index + 1}. ${clipLine(title, MAX_TITLE_CHARS)}\n${url}${excerpt && `\n> ${excerpt}`}`;
}
