import { fetchWithoutTimeout } from "../../../base/fetch-without-timeout.js";
import { httpFailure, unreachable } from "../../../core/provider/failure.js";
import type { Endpoint, ModelRequest } from "../../../core/provider/provider.js";

/** A `fetch` that rejects with a `ModelFailure` for a network error or an error status. */
export function checkedFetch({ baseUrl }: Endpoint): typeof fetch {
  return async (url, init) => {
    const response = await fetchWithoutTimeout(url, init).catch((error) => Promise.reject(unreachable(baseUrl, error)));
    if (response.ok) return response;
    const { status, headers } = response;
    throw httpFailure({ status, headers, detail: `${status} ${(await response.text()).replace(/\s+/g, " ")}` });
  };
}

/** Makes one thing, such as an SDK client, for each endpoint and key, and keeps it. */
export function oncePerKey<T>(
  make: (endpoint: Endpoint, apiKey: string | undefined) => T,
): (request: ModelRequest) => T {
  const made = new WeakMap<Endpoint, Map<string | undefined, T>>();
  return ({ model: { endpoint }, apiKey }) => {
    const byKey = made.get(endpoint) ?? new Map<string | undefined, T>();
    const thing = byKey.get(apiKey) ?? make(endpoint, apiKey);
    made.set(endpoint, byKey.set(apiKey, thing));
    return thing;
  };
}
