/**
 * One page that a search found. Give plain text, and leave the shortening to Natter.
 *
 * @example
 * const result: SearchResult = { title: "VPN", url: "https://wiki.example/vpn", snippet: "Connect to gate.example." };
 */
export interface SearchResult {
  title: string;
  url: string;
  snippet?: string;
}

/**
 * A query, with the settings of `tools.web.search`.
 *
 * @example
 * const search = ({ query, maxResults, signal }: SearchRequest) => wiki.find(query, { limit: maxResults, signal });
 */
export interface SearchRequest {
  query: string;
  maxResults: number;
  baseUrl: string | undefined;
  apiKey: string | undefined;
  signal: AbortSignal;
}

/**
 * A search engine for `web_search`, which `tools.web.search.provider` names by its id.
 *
 * @example
 * api.addSearchProvider({ id: "wiki", usdPerSearch: 0, search: ({ query, signal }) => wiki.find(query, { signal }) });
 */
export interface SearchProvider {
  id: string;
  /** What budgets are charged, unless `tools.web.search.cost` says otherwise. */
  usdPerSearch: number;
  /** The settings without which the bot does not start. */
  needs?: readonly ("baseUrl" | "apiKey")[];
  /** The model is told the message of an error. The search is charged for, unless that is a `NotCharged`. */
  search(request: SearchRequest): Promise<readonly SearchResult[]>;
}
