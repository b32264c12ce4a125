import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { scratchFolder } from "./scratch.js";

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

const DURABLE = ["redis-server", "--appendonly", "yes", "--appendfsync", "always", "--save", ""];

/** A real, durable Redis of the test's own, on a free loopback port. */
export async function startRedis(flags = [], [program, ...settings] = DURABLE) {
  const port = await freePort();
  const dir = scratchFolder();
  let child;

  const redis = {
    port,
    url: `redis://127.0.0.1:${port}`,
    async start() {
      child = spawn(program, [...settings, "--bind", "127.0.0.1", "--port", String(port), "--dir", dir, ...flags]);
      let output = "";
      await new Promise((resolve, reject) => {
        child.once("exit", () => reject(new Error(`redis-server did not start:\n${output}`)));
        child.stdout.on("data", (chunk) => {
          output += chunk;
          if (output.includes("Ready to accept")) resolve();
        });
      });
    },
    ask: (...command) => execFileSync("redis-cli", ["-p", String(port), ...command], { encoding: "utf8" }).trim(),
    async kill() {
      if (child.exitCode === null && child.signalCode === null && child.kill("SIGKILL")) await once(child, "exit");
    },
  };

  await redis.start();
  onTestFinished(redis.kill);
  return redis;
}

/** Stands between clients and a Redis, as a network does, and fails as one does. */
export async function startProxy({ port }) {
  const links = new Set();
  const server = createServer({ noDelay: true }, (client) => {
    const link = { client, server: connect({ port, host: "127.0.0.1", noDelay: true }) };
    links.add(link);
    for (const [from, to] of [
      [client, link.server],
      [link.server, client],
    ]) {
      from.on("data", (data) => (link.held ? from === client && link.held.push(data) : to.write(data)));
      from.on("close", () => link.held || (links.delete(link) && to.destroy())).on("error", () => {});
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const proxy = {
    url: `redis://127.0.0.1:${server.address().port}`,
    /** Breaks every connection, with whatever is on its way. */
    cut() {
      for (const link of links) for (const socket of [link.client, link.server]) socket.destroy();
      links.clear();
    },
    /** Lets the open connections carry nothing more, and tells neither end. The result delivers what clients wrote. */
    silence() {
      const silenced = [...links];
      for (const link of silenced) link.held ??= [];
      return () =>
        Promise.all(
          silenced.map(({ client, server, held }) => {
            client.destroy();
            return server.destroyed || once(server.end(Buffer.concat(held)), "close").catch(() => {});
          }),
        );
    },
  };
  onTestFinished(() => {
    proxy.cut();
    server.close();
  });
  return proxy;
}
