import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";

export interface LoopbackServer {
  url: string;
  server: Server;
  /** Cuts every open connection, as a network fault would. The server stays up. */
  dropConnections(): void;
  close(): Promise<void>;
}

export type Handler = (request: IncomingMessage, response: ServerResponse, body: Buffer) => unknown;

export async function serveOnLoopback(handle: Handler): Promise<LoopbackServer> {
  const server = createServer({ noDelay: true, keepAliveTimeout: 120_000 }, async (request, response) => {
    try {
      await handle(request, response, await buffer(request));
    } catch (error) {
      if (response.headersSent || request.socket.destroyed) response.destroy();
      else sendJson(response, 500, { error: { message: String(error) } });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const address = server.address();
  return {
    url: `http://127.0.0.1:${typeof address === "object" ? address?.port : address}`,
    server,
    dropConnections: () => server.closeAllConnections(),
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

export function sendJson(response: ServerResponse, status: number, body: unknown, headers = {}): void {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}
