import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";

/** A durable Redis on a free loopback port, with its data in `dir`. */
export async function startRedis(dir) {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");

  const flags = { bind: "127.0.0.1", port, dir, appendonly: "yes", appendfsync: "always", save: "" };
  const child = spawn(
    "redis-server",
    Object.entries(flags).flatMap(([name, value]) => [`--${name}`, String(value)]),
  );
  await new Promise((resolve, reject) => {
    child.on("error", reject).stdout.on("data", (line) => String(line).includes("Ready to accept") && resolve());
  });
  return { url: `redis://127.0.0.1:${port}`, stop: () => child.kill() && once(child, "exit") };
}
