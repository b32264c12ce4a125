import OpenAI, { APIConnectionError, APIError } from "openai";
import { _iterSSEMessages, type Stream } from "openai/streaming";
import { fetchWithoutTimeout } from "../../../base/fetch-without-timeout.js";
import { DAY_MS } from "../../../base/time.js";
import { brokenStream, httpFailure, type ModelFailure, unreachable } from "../../../core/provider/failure.js";
import type { Endpoint, ModelRequest } from "../../../core/provider/provider.js";
import { oncePerKey } from "./transport.js";

/** Left to itself the SDK reads keys, ids and headers from the environment, and would send them to any vendor. */
class Client extends OpenAI {
  constructor({ baseUrl, headers }: Endpoint, apiKey: string | undefined) {
    super({
      baseURL: baseUrl,
      apiKey: "unused",
      adminAPIKey: null,
      organization: null,
      project: null,
      logLevel: "off",
      maxRetries: 0,
      timeout: DAY_MS,
      fetch: fetchWithoutTimeout,
    });
    this.apiKey = apiKey ?? null;
    this._options.defaultHeaders = { authorization: apiKey ? `Bearer ${apiKey}` : null, ...headers };
  }

  /** The SDK keeps only a body's `error`, and Mistral, vLLM and others put their complaint in the body itself. */
  protected override makeStatusError(status: number, body: object, text: string | undefined, headers: Headers) {
    return super.makeStatusError(status, Object.hasOwn(Object(body), "error") ? body : { error: body }, text, headers);
  }
}

export const clientFor = oncePerKey((endpoint, apiKey): OpenAI => new Client(endpoint, apiKey));

export async function postForStream<Event>(request: ModelRequest, path: string, body: object): Promise<Stream<Event>> {
  const events = await clientFor(request).post<Stream<Event>>(path, { body, stream: true, signal: request.signal });
  request.onDelta({});
  return events;
}

export const DONE = "[DONE]";

/** As `postForStream`, but with the closing `[DONE]`, which the SDK's own stream swallows. */
export async function* postForChunks<Chunk>(
  request: ModelRequest,
  path: string,
  body: object,
): AsyncGenerator<Chunk | typeof DONE, void> {
  const response = await clientFor(request).post(path, { body, stream: true, signal: request.signal }).asResponse();
  request.onDelta({});

  let isDone = false;
  // Reading to the end keeps the connection for the next call.
  for await (const { data } of _iterSSEMessages(response, new AbortController())) {
    isDone ||= data.startsWith(DONE);
    if (isDone) continue;
    const chunk = JSON.parse(data);
    if (chunk?.error) throw new APIError(undefined, chunk.error, undefined, response.headers);
    yield chunk;
  }
  if (isDone) yield DONE;
}

export function toFailure(error: unknown, { baseUrl }: Endpoint): ModelFailure {
  if (error instanceof APIConnectionError) return unreachable(baseUrl, error);
  if (!(error instanceof APIError)) return brokenStream(error);

  // An error inside a stream has no status of its own, but gateways put the upstream one in its code.
  const status = error.status ?? (/^[45]\d\d$/.test(String(error.code)) ? Number(error.code) : undefined);
  // OpenRouter's own message says only that the model's host returned an error.
  const { error_type: routedType, raw: upstream } = error.error?.metadata ?? {};
  const detail = [error.code, error.type, routedType, error.message, upstream].filter(Boolean).join(" ");
  return httpFailure({ status, detail, headers: error.headers });
}
