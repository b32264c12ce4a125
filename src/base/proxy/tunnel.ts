import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { isIP, type Socket } from "node:net";
import { codeOf, messageOf, NatterError } from "../errors.js";
import { SECOND_MS } from "../time.js";
import { bareHost, type ForwardProxy } from "./rules.js";

const CONNECT_LIMIT_MS = 15 * SECOND_MS;

/** A socket to `host` by way of the proxy. With TLS on top of it, the proxy learns only the host and the port. */
export async function openTunnel(proxy: ForwardProxy, host: string, port: number): Promise<Socket> {
  const path = `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
  // A channel shows only the code of a network error.
  const fault = (code: string, what: string) =>
    new NatterError(`The proxy in ${proxy.variable} ${what}.`, { code, retryable: true });

  const options = {
    method: "CONNECT",
    path,
    headers: { host: path, connection: "keep-alive", ...proxy.headers },
    // Left out, this would be taken from the Host header, which is the target's.
    servername: serverNameOf(proxy),
    agent: false,
  };
  const request = (proxy.origin.startsWith("https:") ? https : http).request(proxy.origin, options).end();
  const timer = setTimeout(() => request.destroy(new Error("no answer")), CONNECT_LIMIT_MS).unref();
  const [{ statusCode }, socket] = await once(request, "connect")
    .catch((error) =>
      Promise.reject(fault("proxy_unreachable", `cannot be reached (${codeOf(error) ?? messageOf(error)})`)),
    )
    .finally(() => clearTimeout(timer));

  if (statusCode >= 200 && statusCode < 300) return socket.setNoDelay(true).setKeepAlive(true, 60 * SECOND_MS);
  socket.destroy();
  // Tinyproxy answers a wrong password with 401.
  if (statusCode === 407 || statusCode === 401)
    throw fault("proxy_login_refused", `wants another name and password (HTTP ${statusCode})`);
  throw fault("proxy_refused", `would not connect to ${path} (HTTP ${statusCode})`);
}

/** In TLS, an address has no name. */
function serverNameOf({ origin }: ForwardProxy): string {
  const host = bareHost(new URL(origin).hostname);
  return isIP(host) ? "" : host;
}
