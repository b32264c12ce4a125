import OpenAI, { APIConnectionError, APIError } from "openai";
import type { Stream } from "openai/streaming";
import { messageOf, rootCause } from "../../errors.js";
import { DAY_MS } from "../../runtime/time.js";
import { httpFailure, ModelFailure } from "../failure.js";
import type { CallModel, Endpoint } from "../provider.js";
import { type Chunk, readReply } from "./chat-reply.js";
import { chatRequestBody } from "./chat-request.js";

/** Left to itself the SDK reads keys, ids and headers from the environment, and would send them to any vendor. */
class Client extends OpenAI {
  constructor({ baseUrl }: Endpoint) {
    super({
      baseURL: baseUrl,
      apiKey: "set-per-request",
      adminAPIKey: null,
      organization: null,
      project: null,
      logLevel: "off",
      maxRetries: 0,
      timeout: DAY_MS,
    });
    this._options.defaultHeaders = undefined;
  }
}

const clients = new WeakMap<Endpoint, OpenAI>();

export const call: CallModel = async (request) => {
  const { model, apiKey, signal, onDelta } = request;
  const headers = { Authorization: apiKey ? `Bearer ${apiKey}` : null, ...model.endpoint.headers };

  try {
    const options = { body: chatRequestBody(request), stream: true, headers, signal };
    return await readReply(await clientFor(model.endpoint).post<Stream<Chunk>>("/chat/completions", options), onDelta);
  } catch (error) {
    throw toFailure(error, model.endpoint);
  }
};

function clientFor(endpoint: Endpoint): OpenAI {
  const client = clients.get(endpoint) ?? new Client(endpoint);
  clients.set(endpoint, client);
  return client;
}

function toFailure(error: unknown, { baseUrl }: Endpoint): ModelFailure {
  if (error instanceof ModelFailure) return error;
  const reason = messageOf(rootCause(error));

  if (error instanceof APIConnectionError) {
    return new ModelFailure("unreachable", `cannot reach ${baseUrl} (${reason})`, { cause: error });
  }
  if (error instanceof APIError) {
    // An error inside a stream has no status of its own, but gateways put the upstream one in its code.
    const status = error.status ?? (Number(error.code) || undefined);
    return httpFailure({
      status,
      detail: [error.message, error.code].filter(Boolean).join(" "),
      headers: error.headers,
    });
  }
  // A syntax error would quote the answer.
  const detail = error instanceof SyntaxError ? "the stream is not valid JSON" : `the stream broke (${reason})`;
  return new ModelFailure("cut_off", detail, { cause: error });
}
