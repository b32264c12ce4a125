import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { MAX_REDIRECTS, redirectWithinServer } from "./redirect.js";
import { SECOND_MS } from "./time.js";

/** An idle connection is kept this long, unless the server names less. That spares most turns a TLS handshake. */
const KEEP_ALIVE = { keepAlive: true, timeout: 30 * SECOND_MS };
const agents = { http: new http.Agent(KEEP_ALIVE), https: new https.Agent(KEEP_ALIVE) };

export interface HttpRequest {
  /** With lower-case names. */
  headers?: Readonly<Record<string, string>>;
  /** Sent as JSON, in a POST. Without it, the request is a GET. */
  json?: unknown;
  signal?: AbortSignal;
  /** Fails the request when the server has been silent for this long. */
  timeoutMs?: number;
}

/**
 * A request that takes a fraction of the CPU of `fetch`, for calls that every turn makes. It resolves with any status,
 * and follows no redirect. Read the response to its end, so that its connection is used again.
 *
 * @example const reply = JSON.parse(await readBody(await httpRequest(url, { json: { text }, signal })));
 */
export function httpRequest(
  address: string | URL,
  { headers, json, signal, timeoutMs }: HttpRequest = {},
): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const url = new URL(address);
    const [client, agent] = url.protocol === "https:" ? [https, agents.https] : [http, agents.http];
    const body = JSON.stringify(json);
    const request = client.request(url, {
      agent,
      method: body ? "POST" : "GET",
      headers: { "user-agent": "natter", ...(body && { "content-type": "application/json" }), ...headers },
    });

    const abort = () => request.destroy(signal?.reason);
    signal?.addEventListener("abort", abort);
    if (timeoutMs) request.setTimeout(timeoutMs, () => request.destroy(new Error("the server did not answer in time")));
    request.on("close", () => signal?.removeEventListener("abort", abort));
    request.on("error", reject).on("response", resolve).end(body);
  });
}

/** As `httpRequest`, but it follows the redirects that stay on the same server. */
export async function requestWithinServer(url: string | URL, request: HttpRequest): Promise<IncomingMessage> {
  for (let redirects = 0; ; redirects += 1) {
    const response = await httpRequest(url, request);
    const next = redirects < MAX_REDIRECTS && redirectWithinServer(url, response.statusCode, response.headers.location);
    if (!next) return response;

    response.resume();
    url = next;
    // The request has been taken, and its answer is to be fetched.
    if (response.statusCode === 303) request = { ...request, json: undefined };
  }
}

/** Hands over a response's text as it arrives. If `onText` throws, the connection is closed and that is the failure. */
export function streamBody(response: IncomingMessage, onText: (text: string) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    response.setEncoding("utf8").on("end", resolve).on("error", reject);
    response.on("data", (text: string) => {
      try {
        onText(text);
      } catch (error) {
        reject(error);
        response.destroy();
      }
    });
  });
}

/** A response's whole text. It rejects if the connection breaks before the end. */
export async function readBody(response: IncomingMessage): Promise<string> {
  let body = "";
  await streamBody(response, (text) => {
    body += text;
  });
  return body;
}
