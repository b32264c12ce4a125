import { charsetOf, decode } from "../../base/decoding.js";
import { NatterError } from "../../base/errors.js";
import { logFault } from "../../base/logging/logger.js";
import { MINUTE_MS, SECOND_MS } from "../../base/time.js";
import { isBlank } from "../../chat/directives/scan.js";
import { type Hook, hookNamed } from "../../chat/hook-config.js";
import { takeHookPost } from "../../chat/outside/hook.js";
import { Backlog } from "../../chat/outside/order.js";
import { partsOf, type Services } from "../../chat/services.js";
import type { HttpHandler } from "../../core/channel/channel.js";
import { bearerToken, isSameToken } from "../api/tokens.js";
import { HOOKS_PATH, notFound, plain } from "./router.js";

const JSON_TYPE = /^application\/(.+\+)?json$/;
// `curl --data` calls anything a form.
const TEXT_TYPE = /^(text\/.+|application\/x-www-form-urlencoded|)$/;

/** Serves `POST /hooks/<name>`. Nothing is read or counted for a caller without the hook's token. */
export function hookRoutes(services: Services): HttpHandler {
  const rates = new Rates();

  return async (request) => {
    const parts = partsOf(services);
    const { headers, method, url } = request;
    const name = new URL(url).pathname.slice(HOOKS_PATH.length).replace(/\/$/, "");
    const hook = hookNamed(parts.config, name);
    if (!hook) return notFound();
    if (method !== "POST") return plain(405, "A hook takes only POST.", { Allow: "POST" });
    if (!isSameToken(hook.token, bearerToken(headers.get("authorization")))) {
      return plain(401, "Send the hook's token, as Authorization: Bearer.", { "WWW-Authenticate": "Bearer" });
    }

    const waitMs = rates.take(name, hook.maxPerMinute);
    if (waitMs > 0) {
      const retry = { "Retry-After": String(Math.ceil(waitMs / SECOND_MS)) };
      return plain(429, `This hook takes ${hook.maxPerMinute} posts a minute.`, retry);
    }

    const body = await readBody(request, hook);
    if (body instanceof Response) return body;
    try {
      const idempotencyKey = headers.get("idempotency-key") || undefined;
      const isNew = await takeHookPost(parts, { name, hook, body, idempotencyKey });
      return isNew ? plain(202, "Accepted.") : plain(200, "Already accepted.");
    } catch (error) {
      if (error instanceof Backlog) return plain(503, "Too much is waiting for this chat.", { "Retry-After": "60" });
      if (!(error instanceof NatterError && error.code === "closed"))
        logFault(parts.log, error, `serving the hook ${name}`);
      return plain(503, "Not stored. The bot's log has the cause.");
    }
  };
}

/** The body as text, or the answer that refuses it. */
async function readBody(request: Request, { maxBytes, prompt }: Hook): Promise<string | Response> {
  const { headers } = request;
  const contentType = headers.get("content-type") ?? "";
  const type = contentType.replace(/;.*/, "").trim().toLowerCase();
  const isJson = JSON_TYPE.test(type);
  if ((!isJson && !TEXT_TYPE.test(type)) || headers.has("content-encoding")) {
    return plain(415, "Send JSON or text, uncompressed.");
  }

  // The router has bounded the body, so it can be read whole, which is much cheaper than reading it as a stream.
  const bytes = Number(headers.get("content-length")) > maxBytes ? undefined : await request.arrayBuffer();
  if (!bytes || bytes.byteLength > maxBytes) return plain(413, `This hook takes up to ${maxBytes} bytes.`);
  const body = decode(new Uint8Array(bytes), { declared: charsetOf(contentType) }).trim();
  if (isBlank(body)) return prompt === undefined ? plain(400, "The body is empty.") : "";
  return isJson && !isWellFormedJson(body) ? plain(400, "The body is not the JSON that its type says.") : body;
}

function isWellFormedJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** A token bucket for each hook, which holds a minute's posts and refills evenly. */
class Rates {
  readonly #buckets = new Map<string, { left: number; atMs: number }>();

  /** Takes one post's share and returns 0, or returns how long it will be until there is one. */
  take(name: string, perMinute: number): number {
    const nowMs = performance.now();
    const msPerPost = MINUTE_MS / perMinute;
    const { left: before, atMs } = this.#buckets.get(name) ?? { left: perMinute, atMs: nowMs };
    const left = Math.min(perMinute, before + (nowMs - atMs) / msPerPost);
    if (left < 1) return (1 - left) * msPerPost;
    this.#buckets.set(name, { left: left - 1, atMs: nowMs });
    return 0;
  }
}
