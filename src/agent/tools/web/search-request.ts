import type { z } from "zod";
import { codeOf, rootCause } from "../../../base/errors.js";
import { parseAnswer, readLimited } from "../../../base/http.js";
import { basicLogin, withoutLogin } from "../../../base/url.js";
import { NotCharged } from "../../../core/tool/expense.js";

const MAX_ANSWER_BYTES = 4 << 20;
/** With these, the request reached no server. */
const UNREACHED = [
  "ECONNREFUSED",
  "ENOTFOUND",
  "EAI_AGAIN",
  "ENETUNREACH",
  "EHOSTUNREACH",
  "UND_ERR_CONNECT_TIMEOUT",
  "proxy_unreachable",
  "proxy_login_refused",
  "proxy_refused",
];
/** A gateway gave up waiting, and the search may still have been served. */
const GATEWAY_TIMEOUTS = [504, 524];

interface EngineQuery<Answer> {
  /** Its name, for errors. */
  engine: string;
  url: string;
  headers?: Record<string, string>;
  /** Sent as JSON, in a POST. */
  body?: object;
  signal: AbortSignal;
  answer: z.ZodType<Answer>;
  /** What a status means with this engine. */
  meanings: Record<number, string>;
}

/** Its errors quote neither the request nor the answer, as both may hold a key. */
export async function askEngine<Answer>(request: EngineQuery<Answer>): Promise<Answer> {
  const { engine, signal, answer, meanings } = request;
  const response = await send(request).catch((error: unknown) => {
    signal.throwIfAborted();
    const code = codeOf(rootCause(error)) ?? "no connection";
    throw new (UNREACHED.includes(code) ? NotCharged : Error)(`${engine} could not be reached (${code}).`);
  });

  const { ok, status } = response;
  if (!ok) {
    await response.body?.cancel();
    const message = `${engine} answered ${status}. ${meanings[status] ?? ""}`.trim();
    throw GATEWAY_TIMEOUTS.includes(status) ? new Error(message) : new NotCharged(message);
  }

  const body = await readLimited(response, MAX_ANSWER_BYTES);
  const parsed = body && answer.safeParse(parseAnswer(body));
  if (parsed?.success) return parsed.data;
  throw new Error(`The answer is not what ${engine} sends. Check tools.web.search.baseUrl.`);
}

function send({ url, headers, body, signal }: EngineQuery<unknown>): Promise<Response> {
  // A server of one's own often stands behind a password.
  const login = basicLogin(new URL(url));
  return fetch(withoutLogin(url), {
    method: body ? "POST" : "GET",
    headers: {
      accept: "application/json",
      ...(login && { authorization: login }),
      ...(body && { "content-type": "application/json" }),
      ...headers,
    },
    body: body && JSON.stringify(body),
    // A redirect would take the key along, and with `!!` a query can make SearXNG redirect to other sites.
    redirect: "manual",
    signal,
  });
}
