import { setTimeout as sleep } from "node:timers/promises";
import {
  DefaultRestOptions,
  REST,
  RESTEvents,
  type RESTOptions,
  type RequestData,
  RequestMethod,
  type RouteLike,
} from "discord.js";
import { NatterError } from "natter/plugin-sdk";
import { explain, tooManyRefusals } from "./errors.js";

const REQUESTS_A_SECOND = 50;
const REQUEST_TIMEOUT_MS = 15_000;
const UPLOAD_TIMEOUT_MS = 10 * 60_000;
const SET_BACK_MS = 1000;
const SWEEP_INTERVAL_MS = 60_000;
// Discord bans an address that draws 10,000 answers of 401, 403 or 429 in ten minutes. The SDK counts them for the process.
const MAX_REFUSALS = 9000;
const METHODS = {
  GET: RequestMethod.Get,
  POST: RequestMethod.Post,
  PUT: RequestMethod.Put,
  PATCH: RequestMethod.Patch,
  DELETE: RequestMethod.Delete,
};

export interface ApiOptions {
  token: string;
  apiRoot: string;
  pacing?: boolean;
}

/**
 * The SDK would hand a form to the process's dispatcher, which cannot read it if that is another version of undici's,
 * as it is behind a proxy. To be able to follow a redirect, `fetch` would keep all that it has sent.
 */
const makeRequest: RESTOptions["makeRequest"] = (url, init) => {
  const { method, headers, body, signal } = init;
  if (!(body instanceof FormData)) return DefaultRestOptions.makeRequest(url, init);
  return fetch(url, { method, headers: Object.entries(headers ?? {}), body, signal, redirect: "error" });
};

/** Discord's HTTP API. Whatever goes wrong comes back as a `NatterError`. */
export class Api {
  readonly root: string;
  readonly isPaced: boolean;
  readonly #token: string;
  readonly #maxRefusals: number;
  #rest: REST;
  /** The latest wall-clock time that the SDK may have noted. */
  #calledAtMs = 0;
  #heldUntilMs = 0;

  constructor({ token, apiRoot, pacing = true }: ApiOptions, maxRefusals = MAX_REFUSALS) {
    this.root = apiRoot;
    this.isPaced = pacing;
    this.#token = token;
    this.#maxRefusals = maxRefusals;
    this.#rest = this.#newRest();
  }

  #newRest(): REST {
    const rest = new REST({
      api: this.root,
      makeRequest,
      retries: 0,
      // The SDK has one limit for all requests, so `call` sets the shorter one itself.
      timeout: UPLOAD_TIMEOUT_MS,
      rejectOnRateLimit: () => true,
      globalRequestsPerSecond: this.isPaced ? REQUESTS_A_SECOND : Number.POSITIVE_INFINITY,
      // There is a handler for each chat and each interaction.
      handlerSweepInterval: SWEEP_INTERVAL_MS,
      invalidRequestWarningInterval: 1,
    });
    return rest.on(RESTEvents.InvalidRequestWarning, ({ count, remainingTime }) => {
      if (count >= this.#maxRefusals) this.#heldUntilMs = performance.now() + remainingTime;
    });
  }

  /** The SDK times its limits by the wall clock. If that is set back, it would refuse calls until the clock caught up. */
  #currentRest(): REST {
    if (Date.now() < this.#calledAtMs - SET_BACK_MS) {
      this.#rest.clearHashSweeper();
      this.#rest.clearHandlerSweeper();
      this.#rest = this.#newRest();
    }
    this.#calledAtMs = Date.now();
    return this.#rest;
  }

  /** Never waits or retries. */
  async call<Result = unknown>(
    method: keyof typeof METHODS,
    fullRoute: RouteLike,
    { signal, ...data }: RequestData = {},
  ): Promise<Result> {
    if (performance.now() < this.#heldUntilMs) throw tooManyRefusals();

    // The SDK never takes its listener off a signal, which would leak on one that lasts.
    const request = new AbortController();
    const abort = () => request.abort();
    signal?.throwIfAborted();
    signal?.addEventListener("abort", abort);
    const isUpload = data.body instanceof FormData;
    const timer = isUpload ? undefined : setTimeout(abort, REQUEST_TIMEOUT_MS);
    try {
      // It also forgets the token after a 401.
      const rest = this.#currentRest().setToken(this.#token);
      // It leaves responses untyped, for the caller to name from Discord's own types.
      return (await rest.request({
        ...data,
        passThroughBody: isUpload,
        method: METHODS[method],
        fullRoute,
        signal: request.signal,
      })) as Result;
    } catch (error) {
      throw explain(error);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }

  /** Waits out a rate limit. For one step of a long job, which would meet the same limit if it began again. */
  async callPatiently<Result>(method: keyof typeof METHODS, route: RouteLike, data: RequestData): Promise<Result> {
    for (;;) {
      try {
        return await this.call<Result>(method, route, data);
      } catch (error) {
        if (!(error instanceof NatterError && error.retryAfterMs)) throw error;
        await sleep(error.retryAfterMs, undefined, { signal: data.signal });
      }
    }
  }
}
