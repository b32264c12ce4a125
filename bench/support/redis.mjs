import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";

/** A durable Redis on a free loopback port, with its files in `dir`. */
export async function startRedis(dir) {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");

  const settings = { bind: "127.0.0.1", port, dir, appendonly: "yes", appendfsync: "always", save: "" };
  const server = spawn(
    "redis-server",
    Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]),
  );
  await new Promise((resolve, reject) => {
    server.on("error", reject).stdout.on("data", (line) => String(line).includes("Ready to accept") && resolve());
  });
  return { server, url: `redis://127.0.0.1:${port}`, stop: () => server.kill() && once(server, "exit") };
}
