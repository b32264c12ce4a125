import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { onTestFinished } from "vitest";
import { scratchFolder } from "./scratch.js";

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A real, durable Redis of the test's own, on a free loopback port. */
export async function startRedis(flags = []) {
  const port = await freePort();
  const dir = scratchFolder();
  let child;

  const redis = {
    port,
    url: `redis://127.0.0.1:${port}`,
    async start() {
      const durable = ["--appendonly", "yes", "--appendfsync", "always", "--save", ""];
      child = spawn("redis-server", [
        "--bind",
        "127.0.0.1",
        "--port",
        String(port),
        "--dir",
        dir,
        ...durable,
        ...flags,
      ]);
      let output = "";
      await new Promise((resolve, reject) => {
        child.once("exit", () => reject(new Error(`redis-server did not start:\n${output}`)));
        child.stdout.on("data", (chunk) => {
          output += chunk;
          if (output.includes("Ready to accept")) resolve();
        });
      });
    },
    async kill() {
      if (child.exitCode === null && child.signalCode === null && child.kill("SIGKILL")) await once(child, "exit");
    },
  };

  await redis.start();
  onTestFinished(redis.kill);
  return redis;
}
