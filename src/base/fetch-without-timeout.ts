import { MAX_REDIRECTS, redirectWithinServer } from "./redirect.js";

/** Node's global dispatcher, with any proxy that it has, but without its 300 s timeouts for headers and body. */
const dispatcher = {
  dispatch: (options: object, handler: unknown): boolean =>
    Reflect.get(globalThis, Symbol.for("undici.globalDispatcher.1")).dispatch(
      { ...options, headersTimeout: 0, bodyTimeout: 0 },
      handler,
    ),
};

/**
 * A `fetch` that only its signal times out. It follows no redirect to another host, which would get the key and the
 * chat.
 */
export const fetchWithoutTimeout: typeof fetch = async (url, init) => {
  for (let redirects = 0; ; redirects += 1) {
    const response = await fetch(url, Object.assign({}, init, { dispatcher, redirect: "manual" } as const));
    const next =
      redirects < MAX_REDIRECTS &&
      redirectWithinServer(response.url, response.status, response.headers.get("location"));
    if (!next) return response;

    await response.body?.cancel();
    url = next;
    // The request has been taken, and its answer is to be fetched.
    if (response.status === 303) init = { ...init, method: "GET", body: null };
  }
};
