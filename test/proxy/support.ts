import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { connect, createServer as createTcpServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { onTestFinished } from "vitest";
import { serveOnLoopback } from "../../src/testing/http.js";
import { HOSTS } from "../chat-sdk/fakes/vendor-hosts.mjs";
import { scratchFolder } from "../support/scratch.js";

export const HOST = "far.test";
export const [NAME, PASSWORD] = ["ann", "open-sesame-77"];
const LOGIN = `Basic ${btoa(`${NAME}:${PASSWORD}`)}`;

export const withLogin = (url) => url.replace("://", `://${NAME}:${PASSWORD}@`);

/** The address that a server on loopback has behind the proxy, and nowhere else. */
export const far = (url, scheme = "https") => url.replace("http://127.0.0.1", `${scheme}://${HOST}`);

function makeCertificate() {
  const folder = scratchFolder();
  const [keyFile, certFile] = [join(folder, "key.pem"), join(folder, "cert.pem")];
  const flags = `req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -days 2 -subj /CN=${HOST}`.split(" ");
  const names = ["-addext", `subjectAltName=DNS:${[HOST, "localhost", ...HOSTS].join(",DNS:")}`];
  execFileSync("openssl", [...flags, ...names, "-keyout", keyFile, "-out", certFile], { stdio: "pipe" });
  return { certFile, key: readFileSync(keyFile), cert: readFileSync(certFile) };
}

/**
 * A forward proxy that takes every host for 127.0.0.1. It ends the TLS in its tunnels, so that a fake that speaks plain
 * HTTP can stand for a server on HTTPS. `asked` has the line of each request, and `standIns` the port to use in place of another.
 */
export async function startProxy({ needsLogin = true } = {}) {
  const { certFile, ...identity } = makeCertificate();
  const asked = [];
  const standIns = new Map();
  const sockets = new Set();
  const admits = ({ method, url, headers }) =>
    asked.push(`${method} ${url}`) && (!needsLogin || headers["proxy-authorization"] === LOGIN);
  const joinUp = (socket, port) => {
    sockets.add(socket);
    pipeline(socket, connect(port, "127.0.0.1"), socket, () => {});
  };

  const proxy = await serveOnLoopback((incoming, response, body) => {
    if (!admits(incoming)) return response.writeHead(407).end();
    const { port, pathname, search } = new URL(incoming.url);
    const { "proxy-authorization": _, ...headers } = incoming.headers;
    request({ host: "127.0.0.1", port, path: pathname + search, method: incoming.method, headers }, (answer) =>
      pipeline(answer, response.writeHead(answer.statusCode, answer.headers), () => {}),
    )
      .on("error", () => response.destroy())
      .end(body);
  });

  proxy.server.on("connect", (incoming, socket) => {
    sockets.add(socket.on("error", () => {}));
    if (!admits(incoming)) return socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    const named = Number(incoming.url.split(":").at(-1));
    const port = standIns.get(named) ?? named;
    socket.write("HTTP/1.1 200 Connection established\r\n\r\n");
    socket.once("readable", () => {
      const start = socket.read();
      if (!start) return;
      socket.unshift(start);
      const isHandshake = start[0] === 22;
      if (isHandshake) createServer(identity, (clear) => joinUp(clear, port)).emit("connection", socket);
      else joinUp(socket, port);
    });
  });

  const overTls = createServer(identity, (socket) => joinUp(socket, Number(new URL(proxy.url).port)));
  await once(overTls.listen(0, "127.0.0.1"), "listening");

  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    overTls.close();
    return proxy.close();
  });
  return { url: proxy.url, tlsUrl: `https://localhost:${overTls.address().port}`, asked, standIns, certFile };
}

export function variablesFor({ url, certFile }) {
  return { HTTPS_PROXY: withLogin(url), HTTP_PROXY: withLogin(url), NODE_EXTRA_CA_CERTS: certFile };
}

/** A SOCKS5 proxy that wants the login, and hands each connection to `behind`, which knows the names and ends TLS. */
export async function startSocksProxy() {
  const behind = await startProxy({ needsLogin: false });
  const server = createTcpServer(async (socket) => {
    const answer = async (...bytes) => socket.write(Buffer.from(bytes)) && (await once(socket, "data"))[0];
    socket.on("error", () => {});
    await once(socket, "data");
    const login = await answer(5, 2);
    if (!login.includes(`${NAME}${String.fromCharCode(PASSWORD.length)}${PASSWORD}`)) return socket.end("\x01\x01");

    const asked = await answer(1, 0);
    const host = asked[3] === 1 ? asked.subarray(4, -2).join(".") : asked.subarray(5, -2);
    const path = `${host}:${asked.readUInt16BE(asked.length - 2)}`;
    const [, onward] = await once(request(behind.url, { method: "CONNECT", path }).end(), "connect");
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    pipeline(socket, onward, socket, () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { ...behind, url: `socks5h://127.0.0.1:${server.address().port}` };
}
