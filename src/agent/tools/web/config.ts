import { z } from "zod";
import { count, credential, httpUrl, optional, section, text } from "../../../core/config/values.js";

const search = z.strictObject({
  provider: text.describe("`searxng`, `brave`, `tavily`, or one that a plugin adds"),
  baseUrl: optional(httpUrl, "The address of a SearXNG server, or another than the vendor's own"),
  apiKey: optional(credential, "The key for Brave or Tavily"),
  maxResults: count.max(20).default(5).describe("How many results the model gets. At most 20"),
  cost: optional(
    z.strictObject({ perSearch: z.number().nonnegative().max(1000).describe("For one search") }),
    "Its price in US dollars",
    "the provider's list price",
  ),
});

export type SearchSettings = z.output<typeof search>;

export const webSection = section({ search: optional(search, "Turns on `web_search`") }).describe("The web");
