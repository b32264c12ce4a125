import { decodeHTML } from "entities/decode";
import { z } from "zod";
import { NotCharged } from "../../../core/tool/expense.js";
import type { SearchProvider } from "../../../core/tool/search.js";
import { askEngine } from "./search-request.js";

const BAD_KEY = "It refused tools.web.search.apiKey.";
const TOO_MANY = "It has had too many searches.";
const OVER_PLAN = "The plan's limit is reached.";

/** Some of SearXNG's engines give a result no address, or no text. */
const words = () =>
  z
    .string()
    .nullish()
    .transform((text) => text ?? "");

/** SearXNG and Tavily have this form in common. */
const pages = () =>
  z.array(
    z
      .object({ title: words(), url: words(), content: words() })
      .transform(({ content, ...page }) => ({ ...page, snippet: content })),
  );

const searxng: SearchProvider = {
  id: "searxng",
  usdPerSearch: 0,
  needs: ["baseUrl"],
  async search({ query, baseUrl = "", signal }) {
    const { results, unresponsive_engines: failed } = await askEngine({
      engine: "SearXNG",
      url: `${baseUrl.replace(/\/search$/, "")}/search?${new URLSearchParams({ q: query, format: "json" })}`,
      signal,
      answer: z.object({ results: pages(), unresponsive_engines: z.array(z.array(z.string())).default([]) }),
      meanings: {
        403: "Add json to search.formats in its settings.yml.",
        429: "Its limiter takes Natter for a robot, unless Natter's address is on its pass list.",
      },
    });
    if (results.length > 0 || failed.length === 0) return results;
    const causes = failed.map((engineAndCause) => engineAndCause.join(": ")).join(", ");
    throw new NotCharged(`SearXNG found nothing, but some of its engines failed (${causes}).`);
  },
};

const brave: SearchProvider = {
  id: "brave",
  usdPerSearch: 0.005,
  needs: ["apiKey"],
  async search({ query, maxResults, baseUrl = "https://api.search.brave.com", apiKey = "", signal }) {
    const asked = { q: query, count: String(maxResults), result_filter: "web", text_decorations: "false" };
    const page = z.object({ title: words(), url: words(), description: words() });
    const { web } = await askEngine({
      engine: "Brave Search",
      url: `${baseUrl}/res/v1/web/search?${new URLSearchParams(asked)}`,
      headers: { "x-subscription-token": apiKey },
      signal,
      // With nothing found, there is no `web`.
      answer: z.object({ type: z.literal("search"), web: z.object({ results: z.array(page) }).nullish() }),
      meanings: {
        401: BAD_KEY,
        402: OVER_PLAN,
        422: "The key is wrong, or the query has over 50 words.",
        429: TOO_MANY,
      },
    });
    return (web?.results ?? []).map(({ title, url, description }) => ({
      title: decodeHTML(title),
      url,
      snippet: decodeHTML(description),
    }));
  },
};

const tavily: SearchProvider = {
  id: "tavily",
  // A basic search takes one credit, and this is the price of one without a plan.
  usdPerSearch: 0.008,
  needs: ["apiKey"],
  async search({ query, maxResults, baseUrl = "https://api.tavily.com", apiKey, signal }) {
    const { results } = await askEngine({
      engine: "Tavily",
      url: `${baseUrl}/search`,
      headers: { authorization: `Bearer ${apiKey}` },
      body: { query, max_results: maxResults, search_depth: "basic" },
      signal,
      answer: z.object({ results: pages() }),
      meanings: { 401: BAD_KEY, 429: TOO_MANY, 432: OVER_PLAN, 433: OVER_PLAN },
    });
    return results;
  },
};

export const SEARCH_PROVIDERS = [searxng, brave, tavily];
