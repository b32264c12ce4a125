import { once } from "node:events";
import { createServer, IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { codeOf, messageOf, NatterError } from "../../base/errors.js";
import { lazily } from "../../base/lazily.js";
import type { HttpHandler } from "../../core/channel/channel.js";

const HOSTS: Record<string, string> = { loopback: "127.0.0.1", lan: "0.0.0.0" };
const ON_THIS_MACHINE: Record<string, string> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

export interface Listener {
  /** How this machine reaches it. */
  url: string;
  close(): void;
}

export interface Responders {
  fetch: HttpHandler;
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<unknown>;
  onFault(error: unknown): void;
}

/**
 * Node hands every request that offers an upgrade to the `upgrade` listener, and some clients, such as Java's, offer
 * HTTP/2 with each. Node 20 lacks the `shouldUpgradeCallback` option for this, but goes by this property, as 24 does.
 */
class WebSocketOrPlainRequest extends IncomingMessage {
  get upgrade(): boolean {
    return this.headers.upgrade?.toLowerCase() === "websocket";
  }

  set upgrade(_offered: boolean) {}
}

export async function listen({ port, bind }: { port: number; bind: string }, to: Responders): Promise<Listener> {
  const dropping = (connection: { destroy(): void }) => (error: unknown) => {
    to.onFault(error);
    connection.destroy();
  };
  // Until the first request, the server is Node's own and nothing more.
  const adapter = lazily(async () => {
    const { getRequestListener } = await import("@hono/node-server");
    return getRequestListener(to.fetch, { overrideGlobalObjects: false });
  });
  const server = createServer({ IncomingMessage: WebSocketOrPlainRequest }, (request, response) => {
    adapter()
      .then((respond) => respond(request, response))
      .catch(dropping(response));
  });
  server.on("upgrade", (request, socket, head) => {
    socket.on("error", () => {});
    to.upgrade(request, socket, head).catch(dropping(socket));
  });

  const bound = HOSTS[bind] ?? bind;
  try {
    await once(server.listen(port, bound), "listening");
  } catch (cause) {
    const message = `Cannot listen on ${bound}:${port} (${codeOf(cause) ?? messageOf(cause)}). Free the port, or change gateway.port or gateway.bind.`;
    throw new NatterError(message, { code: "port_unavailable", retryable: true, cause });
  }

  const address = server.on("error", to.onFault).address();
  const host = ON_THIS_MACHINE[bound] ?? bound;
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${typeof address === "object" ? address?.port : port}`,
    close: () => server.close().closeAllConnections(),
  };
}
