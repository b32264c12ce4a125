import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { connect, isIP, type Socket } from "node:net";
import { codeOf, messageOf, NatterError } from "../errors.js";
import { SECOND_MS } from "../time.js";
import { bareHost, type ForwardProxy } from "./rules.js";
import { askSocksProxy } from "./socks.js";

const CONNECT_LIMIT_MS = 15 * SECOND_MS;
const SOCKS_PORT = 1080;

interface Answer {
  socket: Socket;
  outcome: "open" | "login_refused" | "refused";
  /** In the proxy's own terms, such as "HTTP 403". */
  status: string;
}

/** A socket to `host` by way of the proxy. With TLS on top of it, the proxy learns only the host and the port. */
export async function openTunnel(proxy: ForwardProxy, host: string, port: number): Promise<Socket> {
  // A channel shows only the code of a network error.
  const fault = (code: string, what: string) =>
    new NatterError(`The proxy in ${proxy.variable} ${what}.`, { code, retryable: true });

  const ask = proxy.origin.startsWith("socks") ? askBySocks : askByHttp;
  const { socket, outcome, status } = await ask(proxy, host, port).catch((error) =>
    Promise.reject(fault("proxy_unreachable", `cannot be reached (${codeOf(error) ?? messageOf(error)})`)),
  );
  if (outcome === "open") return socket.setNoDelay(true).setKeepAlive(true, 60 * SECOND_MS);
  socket.destroy();
  if (outcome === "login_refused") throw fault("proxy_login_refused", `wants another name and password (${status})`);
  throw fault("proxy_refused", `would not connect to ${hostAndPort(host, port)} (${status})`);
}

async function askByHttp(proxy: ForwardProxy, host: string, port: number): Promise<Answer> {
  const path = hostAndPort(host, port);
  const proxyHost = bareHost(new URL(proxy.origin).hostname);
  const options = {
    method: "CONNECT",
    path,
    headers: { host: path, connection: "keep-alive", ...proxy.headers },
    // Left out, this would be taken from the Host header, which is the target's. In TLS, an address has no name.
    servername: isIP(proxyHost) ? "" : proxyHost,
    agent: false,
  };
  const request = (proxy.origin.startsWith("https:") ? https : http).request(proxy.origin, options).end();
  const [{ statusCode }, socket] = await inTime(request, once(request, "connect"));

  // Tinyproxy answers a wrong password with 401.
  const refusal = statusCode === 407 || statusCode === 401 ? "login_refused" : "refused";
  return { socket, outcome: statusCode >= 200 && statusCode < 300 ? "open" : refusal, status: `HTTP ${statusCode}` };
}

async function askBySocks({ origin, login }: ForwardProxy, host: string, port: number): Promise<Answer> {
  const url = new URL(origin);
  const socket = connect({ host: bareHost(url.hostname), port: Number(url.port) || SOCKS_PORT });
  const reply = await inTime(socket, askSocksProxy(socket, { host, port, login }));
  if (reply === "login") return { socket, outcome: "login_refused", status: "SOCKS5" };
  return { socket, outcome: reply === 0 ? "open" : "refused", status: `SOCKS5 reply ${reply}` };
}

/** Ends the connection if its answer is late, or fails. */
async function inTime<T>(connection: { destroy(error?: Error): unknown }, answer: Promise<T>): Promise<T> {
  const timer = setTimeout(() => connection.destroy(new Error("no answer")), CONNECT_LIMIT_MS).unref();
  try {
    return await answer;
  } catch (error) {
    connection.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

const hostAndPort = (host: string, port: number) => `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
