import http, { type ClientRequest, type IncomingMessage } from "node:http";
import https from "node:https";
import { finished, pipeline, type Readable } from "node:stream";
import { MAX_REDIRECTS, redirectWithinServer } from "./redirect.js";
import { SECOND_MS } from "./time.js";

/** An idle connection is kept this long, unless the server names less. That spares most turns a TLS handshake. */
export const KEEP_ALIVE = { keepAlive: true, timeout: 30 * SECOND_MS };
const agents = { http: new http.Agent(KEEP_ALIVE), https: new https.Agent(KEEP_ALIVE) };

const USUAL_HEADERS = { "user-agent": "natter", accept: "application/json", "accept-encoding": "identity" };
/** Left to itself, the system tries a host that is down for two minutes, and a fallback would wait that long. */
const CONNECT_LIMIT_MS = 10 * SECOND_MS;
/** In characters, of a body or of one event in a stream. */
export const MAX_BODY_LENGTH = 16_000_000;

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
 * and follows no redirect. Read the response to its end, so that its connection is used again. Nothing is sent twice:
 * a request whose connection breaks may have been carried out and billed, so only the caller can decide to repeat it.
 *
 * @example const reply = JSON.parse(await readBody(await httpRequest(url, { json: { text }, signal })));
 */
export function httpRequest(address: string | URL, options: HttpRequest = {}): Promise<IncomingMessage> {
  const { headers, json, signal, timeoutMs } = options;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const url = new URL(address);
    const [client, agent] = url.protocol === "https:" ? [https, agents.https] : [http, agents.http];
    const body = JSON.stringify(json);
    const request = client.request(url, {
      agent,
      method: body ? "POST" : "GET",
      headers: { ...USUAL_HEADERS, ...(body && { "content-type": "application/json" }), ...headers },
    });

    const abort = () => {
      // A request that waits for a proxy's tunnel reports nothing until it has one.
      reject(signal?.reason);
      request.destroy(signal?.reason);
    };
    signal?.addEventListener("abort", abort);
    request.on("close", () => signal?.removeEventListener("abort", abort));
    if (timeoutMs) request.setTimeout(timeoutMs, () => request.destroy(timedOut("the server did not answer in time")));
    limitConnecting(request);
    request.on("response", resolve).on("error", reject).end(body);
  });
}

function limitConnecting(request: ClientRequest): void {
  request.once("socket", (socket) => {
    const isSecure = request.protocol === "https:";
    if (request.reusedSocket || !(isSecure || socket.connecting)) return;
    const timer = setTimeout(() => request.destroy(timedOut("connecting took too long")), CONNECT_LIMIT_MS);
    socket.once(isSecure ? "secureConnect" : "connect", () => clearTimeout(timer));
    request.once("close", () => clearTimeout(timer));
  });
}

const timedOut = (message: string) => Object.assign(new Error(message), { code: "ETIMEDOUT" });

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
    const body = decompressed(response).setEncoding("utf8");
    finished(body, (error) => (error ? reject(error) : resolve()));
    body.on("data", (text: string) => {
      try {
        onText(text);
      } catch (error) {
        reject(error);
        body.destroy();
      }
    });
  });
}

/** Some gateways compress an answer although they were asked not to. */
function decompressed(response: IncomingMessage): Readable {
  const encoding = response.headers["content-encoding"] ?? "";
  if (!["gzip", "deflate", "br"].includes(encoding)) return response;
  const zlib = process.getBuiltinModule("node:zlib");
  return pipeline(response, encoding === "br" ? zlib.createBrotliDecompress() : zlib.createUnzip(), () => {});
}

/**
 * A response's whole text. It rejects if the connection breaks before the end, or past 16 million characters.
 *
 * @example
 * const status = JSON.parse(await readBody(await httpRequest(url, { signal })));
 */
export async function readBody(response: IncomingMessage): Promise<string> {
  let body = "";
  await streamBody(response, (text) => {
    body += text;
    if (body.length > MAX_BODY_LENGTH) throw new Error("the answer is too large");
  });
  return body;
}
