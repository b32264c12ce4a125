import { REST, type RequestData, RequestMethod, type RouteLike } from "discord.js";
import { explain } from "./errors.js";

const REQUESTS_A_SECOND = 50;
const SWEEP_INTERVAL_MS = 60_000;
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

/** Discord's HTTP API. It never waits or retries: whatever goes wrong comes back as a `NatterError`. */
export class Api {
  readonly root: string;
  readonly #token: string;
  readonly #rest: REST;

  constructor({ token, apiRoot, pacing = true }: ApiOptions) {
    this.root = apiRoot;
    this.#token = token;
    this.#rest = new REST({
      api: apiRoot,
      retries: 0,
      rejectOnRateLimit: () => true,
      globalRequestsPerSecond: pacing ? REQUESTS_A_SECOND : Number.POSITIVE_INFINITY,
      // There is a handler for each chat and each interaction.
      handlerSweepInterval: SWEEP_INTERVAL_MS,
    });
  }

  async call<Result = unknown>(
    method: keyof typeof METHODS,
    fullRoute: RouteLike,
    { signal, ...data }: RequestData = {},
  ): Promise<Result> {
    // The SDK never takes its listener off a signal, which would leak on one that lasts.
    const request = new AbortController();
    const abort = () => request.abort();
    signal?.throwIfAborted();
    signal?.addEventListener("abort", abort);
    try {
      // It also forgets the token after a 401.
      const rest = this.#rest.setToken(this.#token);
      // It leaves responses untyped, for the caller to name from Discord's own types.
      return (await rest.request({ ...data, method: METHODS[method], fullRoute, signal: request.signal })) as Result;
    } catch (error) {
      throw explain(error);
    } finally {
      signal?.removeEventListener("abort", abort);
    }
  }
}
