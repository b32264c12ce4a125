import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { Config } from "../config/schema.js";
import { codeOf, messageOf, NatterError } from "../errors.js";
import type { Listener, WebhookHandler } from "./webhooks.js";

const MAX_BODY_BYTES = 1 << 20;
const HOSTS: Record<string, string> = { loopback: "127.0.0.1", lan: "0.0.0.0" };

export async function listen(
  { port, bind }: Config["gateway"],
  find: (path: string) => WebhookHandler | undefined,
): Promise<Listener> {
  const app = new Hono()
    .post(
      "*",
      bodyLimit({ maxSize: MAX_BODY_BYTES }),
      (c) => find(new URL(c.req.url).pathname)?.(c.req.raw) ?? c.notFound(),
    )
    // The platform sends it again.
    .onError((error, c) => ("getResponse" in error ? error.getResponse() : c.text("Not stored.", 503)));

  const host = HOSTS[bind] ?? bind;
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  try {
    await once(server.listen(port, host), "listening");
  } catch (cause) {
    const message = `Cannot listen on ${host}:${port} (${codeOf(cause) ?? messageOf(cause)}). Free the port, or change gateway.port or gateway.bind.`;
    throw new NatterError(message, { code: "port_unavailable", retryable: true, cause });
  }

  const address = server.address();
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${typeof address === "object" ? address?.port : port}`,
    close: () => server.close().closeAllConnections(),
  };
}
