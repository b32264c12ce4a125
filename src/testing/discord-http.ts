import type { IncomingMessage, ServerResponse } from "node:http";
import { Buckets, DiscordRefusal } from "./discord-rules.js";
import { sendJson } from "./http.js";
import { type FormPart, readMultipart } from "./multipart.js";

const CHAT_LIMIT = { requests: 5, spanMs: 5000 };
const GLOBAL_LIMIT = { requests: 50, spanMs: 1000 };

/** By method and path, such as `GET /channels/:id`. A route gets the ids in its path. No result means 204. */
export type Routes = Record<
  string,
  (ids: string[], request: { body: unknown; query: object; form?: Map<string, FormPart> }) => unknown
>;

export interface DiscordCall {
  route: string;
  ids: string[];
  body: unknown;
  /** Why the fake turned it down of its own accord. */
  refusal?: string;
}

export interface DiscordFailure {
  /** Defaults to sending a message. */
  route?: string;
  /** Only calls for this chat. */
  chatId?: string;
  /** `lost` carries the call out, and cuts the connection in place of an answer. */
  status: number | "lost";
  code?: number;
  message?: string;
  retryAfter?: number;
  /** Defaults to once. */
  times?: number;
}

/** What all routes of Discord's HTTP API share: the token, rate limits, and the shape of errors. */
export class FakeHttpApi {
  readonly calls: DiscordCall[] = [];
  /** Failures to answer calls with, in place of the real result. */
  readonly failures: DiscordFailure[] = [];
  /** Whether to count requests, say so in headers, and answer 429 to a bot that takes no notice. */
  limitsRates = false;
  /** Runs before each call is answered, and can hold it up. */
  beforeCall: (call: DiscordCall) => unknown = () => {};
  readonly #token: string;
  readonly #routes: Routes;
  readonly #buckets = new Buckets();

  constructor(token: string, routes: Routes) {
    this.#token = token;
    this.#routes = routes;
  }

  async answer(request: IncomingMessage, url: URL, raw: Buffer, response: ServerResponse): Promise<unknown> {
    const { method, headers } = request;
    const path = decodeURIComponent(url.pathname).replace("/api/v10", "");
    const idPattern = /(?<=\/)[\da-f-]{17,}/g;
    const route = `${method} ${path.replace(idPattern, ":id")}`;
    const form = readMultipart(request, raw);
    const json = form ? form.get("payload_json")?.bytes : raw;
    const body: unknown = json?.length ? JSON.parse(json.toString()) : undefined;
    const call: DiscordCall = { route, ids: path.match(idPattern) ?? [], body };
    this.calls.push(call);

    try {
      await this.beforeCall(call);
      const failure = this.#takeFailure(call);
      if (failure && failure.status !== "lost") {
        const { status, code = 0, message = `Error ${status}`, retryAfter } = failure;
        if (retryAfter) response.setHeader("retry-after", retryAfter);
        return sendJson(response, status, { code, message, retry_after: retryAfter });
      }
      // An interaction's own token is in its path.
      if (!/^\/(interactions|webhooks)\//.test(path)) {
        if (headers.authorization !== `Bot ${this.#token}`) throw new DiscordRefusal(401, 0, "401: Unauthorized");
        if (this.limitsRates) this.#count(call, response);
      }

      const handle = this.#routes[route];
      if (!handle) throw new DiscordRefusal(404, 0, "404: Not Found");
      const result = handle(call.ids, { body, form, query: Object.fromEntries(url.searchParams) });
      if (failure) return response.destroy();
      return result === undefined ? response.writeHead(204).end() : sendJson(response, 200, result);
    } catch (error) {
      if (!(error instanceof DiscordRefusal)) throw error;
      call.refusal = error.message;
      return sendJson(response, error.status, { code: error.code, message: error.message });
    }
  }

  #takeFailure({ route, ids: [id] }: DiscordCall): DiscordFailure | undefined {
    const failure = this.failures.find(
      ({ route: failing = "POST /channels/:id/messages", chatId = id, times = 1 }) =>
        failing === route && chatId === id && times > 0,
    );
    if (failure) failure.times = (failure.times ?? 1) - 1;
    return failure;
  }

  #count({ route, ids: [id] }: DiscordCall, response: ServerResponse): void {
    const overall = this.#buckets.take("global", GLOBAL_LIMIT.requests, GLOBAL_LIMIT.spanMs);
    const { remaining, resetAfterMs } = this.#buckets.take(`${route} ${id}`, CHAT_LIMIT.requests, CHAT_LIMIT.spanMs);
    response.setHeader("x-ratelimit-bucket", route);
    response.setHeader("x-ratelimit-limit", CHAT_LIMIT.requests);
    response.setHeader("x-ratelimit-remaining", Math.max(0, remaining));
    response.setHeader("x-ratelimit-reset-after", resetAfterMs / 1000);
    if (remaining >= 0 && overall.remaining >= 0) return;

    if (overall.remaining < 0) response.setHeader("x-ratelimit-global", "true");
    response.setHeader("retry-after", Math.ceil((remaining < 0 ? resetAfterMs : overall.resetAfterMs) / 1000));
    throw new DiscordRefusal(429, 0, "You are being rate limited.");
  }
}
