import type { IncomingMessage } from "node:http";
import { createParser } from "eventsource-parser";
import { MAX_BODY_LENGTH, readBody, requestWithinServer, streamBody } from "../../../base/http-request.js";
import { urlUnder } from "../../../base/url.js";
import { httpFailure, type ModelFailure, unreachable } from "../../../core/provider/failure.js";
import type { ModelRequest } from "../../../core/provider/provider.js";
import { bearerHeaders } from "./addresses.js";

/** Calls `onEvent` with each event of a stream, and resolves at its end: with true, if it closed with `[DONE]`. */
export type EventStream<Event> = (onEvent: (event: Event) => void) => Promise<boolean>;

/** OpenAI's error object, with what OpenRouter adds. */
interface WireError {
  code?: unknown;
  type?: string;
  message?: unknown;
  metadata?: { error_type?: string; raw?: string };
}

/** Posts to an OpenAI-style endpoint that answers with server-sent events. */
export function postForEvents<Event>(request: ModelRequest, path: string, json: object): EventStream<Event> {
  return async (onEvent) => {
    const { model, apiKey, signal } = request;
    const { baseUrl } = model.endpoint;
    const headers = bearerHeaders(model.endpoint, apiKey);
    const response = await requestWithinServer(urlUnder(baseUrl, path), { headers, json, signal }).catch((error) => {
      throw unreachable(baseUrl, error);
    });
    const { statusCode: status = 0 } = response;
    if (status >= 300) throw failureOf(errorIn(await readBody(response).catch(() => "")), response, status);
    request.onDelta({});

    let isDone = false;
    const parser = createParser({
      maxBufferSize: MAX_BODY_LENGTH,
      onError({ type }) {
        if (type === "max-buffer-size-exceeded") throw new Error("an event is too large");
      },
      onEvent({ data }) {
        isDone ||= data.startsWith("[DONE]");
        if (isDone || !data) return;
        const event = JSON.parse(data);
        if (event?.error) throw failureOf(event.error, response);
        onEvent(event);
      },
    });
    await streamBody(response, parser.feed);
    // Some servers leave out the blank line that ends the last event.
    parser.feed("\n\n");
    return isDone;
  };
}

/** Mistral, vLLM and others put their complaint in the body itself, and a proxy's is no JSON at all. */
function errorIn(body: string): WireError {
  try {
    const parsed = JSON.parse(body);
    return parsed.error ?? parsed;
  } catch {
    return { message: body || "status code (no body)" };
  }
}

function failureOf(error: WireError, response: IncomingMessage, httpStatus?: number): ModelFailure {
  const { code, type, message = error, metadata } = error;
  // An error inside a stream has no status of its own, but gateways put the upstream one in its code.
  const status = httpStatus ?? (/^[45]\d\d$/.test(String(code)) ? Number(code) : undefined);
  const text = typeof message === "string" ? message : JSON.stringify(message);
  // OpenRouter's own message says only that the model's host returned an error.
  const detail = [code, type, metadata?.error_type, httpStatus, text, metadata?.raw].filter(Boolean).join(" ");
  const headers = new Headers(Object.entries(response.headers).map(([name, value]) => [name, String(value)]));
  return httpFailure({ status, detail, headers });
}
