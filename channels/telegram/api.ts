// grammY's web build leaves out its polyfills of `fetch` and `AbortController`, which are most of its weight.
import { Api, HttpError } from "grammy/web";
import { httpRequest, readBody } from "natter/plugin-sdk";

// Longer than a poll.
const CALL_TIMEOUT_MS = 45_000;
const UPLOAD_TIMEOUT_SECONDS = 600;

/** For every method that carries no file. */
export function apiForCalls(token: string, apiRoot: string): Api {
  const api = new Api(token, { apiRoot });
  api.config.use(async (_, method, json, signal) => {
    try {
      const request = { json, signal: signal instanceof AbortSignal ? signal : undefined, timeoutMs: CALL_TIMEOUT_MS };
      return JSON.parse(await readBody(await httpRequest(`${apiRoot}/bot${token}/${method}`, request)));
    } catch (error) {
      throw new HttpError(`The request for ${method} failed.`, error);
    }
  });
  return api;
}

export function apiForUploads(token: string, apiRoot: string): Api {
  // Unless redirects are ruled out, `fetch` keeps a copy of the whole file in memory, to send it again.
  const baseFetchConfig = { redirect: "error", window: null } as const;
  return new Api(token, { apiRoot, timeoutSeconds: UPLOAD_TIMEOUT_SECONDS, baseFetchConfig });
}
