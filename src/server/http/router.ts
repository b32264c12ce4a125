import { readLimited } from "../../base/http.js";
import type { HttpHandler } from "../../core/channel/channel.js";

const MAX_BODY_BYTES = 1 << 20;

export const HOOKS_PATH = "/hooks/";

/** Asked on each request, as handlers come and go while the bot runs. */
export interface Handlers {
  webhook(path: string): HttpHandler | undefined;
  hooks(): HttpHandler | undefined;
  site(): HttpHandler | undefined;
}

interface Route {
  prefix: string;
  /** Left out, the route takes every method. */
  methods?: readonly string[];
  find(path: string): HttpHandler | undefined;
}

export function plain(status: number, text: string, headers?: Record<string, string>): Response {
  return new Response(text, { status, headers });
}

export const notFound = () => plain(404, "404 Not Found");

/** All of a process's HTTP as one function, which needs no port. The first route whose prefix fits has the request. */
export function createRouter({ webhook, hooks, site }: Handlers): HttpHandler {
  const routes: Route[] = [
    // A webhook comes under a public name and proves itself by its platform's secret, so its `Host` is not checked.
    { prefix: "/webhooks/", find: webhook },
    // The same holds for a hook and its token.
    { prefix: HOOKS_PATH, find: hooks },
    { prefix: "/", methods: ["GET", "HEAD"], find: site },
  ];

  return async (request) => {
    const { pathname } = new URL(request.url);
    const route = routes.find(({ prefix }) => pathname.startsWith(prefix));
    const handle = route?.methods?.includes(request.method) === false ? undefined : route?.find(pathname);
    if (!handle) return notFound();
    try {
      const limited = await withinBodyLimit(request);
      return limited ? await handle(limited) : plain(413, "Payload Too Large");
    } catch {
      // A platform sends its message again after a 503.
      return plain(503, "Not stored.");
    }
  };
}

/** `undefined` if the body is too large. One that comes in chunks has no stated length, and is read to find out. */
async function withinBodyLimit(request: Request): Promise<Request | undefined> {
  const { url, method, headers, signal } = request;
  if (headers.has("content-length"))
    return Number(headers.get("content-length")) > MAX_BODY_BYTES ? undefined : request;
  if (!request.body) return request;
  const body = await readLimited(request, MAX_BODY_BYTES);
  return body && new Request(url, { method, headers, signal, body });
}
