import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { serveOnLoopback } from "../../../src/testing/http.js";
import { until } from "../../../src/testing/progress.js";

const START_LIMIT_MS = 120_000;

export interface RealServer {
  url: string;
  /** All that it has printed. */
  output(): string;
  stop(): Promise<void>;
}

interface Launch {
  /** Gets a free port on 127.0.0.1, and an empty folder, which is also the program's home. */
  prepare(place: { port: number; folder: string }): { args: string[]; env?: Record<string, string> };
  /** It is ready once this path answers with a success or, with no path, once it takes a connection. */
  readyPath?: string;
}

/** Runs a server with no environment but what it is given. Stop it in `afterAll`. */
export async function startServer(program: string, { prepare, readyPath }: Launch): Promise<RealServer> {
  const placeholder = await serveOnLoopback(() => {});
  const { url } = placeholder;
  await placeholder.close();

  const folder = mkdtempSync(join(tmpdir(), "natter-real-"));
  const { args, env } = prepare({ port: Number(new URL(url).port), folder });
  const child = spawn(program, args, { cwd: folder, env: { HOME: folder, ...env }, stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(child, "exit").catch(() => {});
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));

  async function isReady(): Promise<boolean> {
    if (child.exitCode !== null || child.signalCode) throw new Error(`${program} ended as it started:\n${output}`);
    if (readyPath === undefined) return takesConnections(url);
    const response = await fetch(url + readyPath).catch(() => undefined);
    await response?.body?.cancel();
    return response?.ok ?? false;
  }

  async function stop(): Promise<void> {
    // Given the chance, a server ends the processes that it started.
    child.kill("SIGTERM");
    const timer = setTimeout(() => child.kill("SIGKILL"), 10_000);
    await exited;
    clearTimeout(timer);
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }

  try {
    await until(isReady, START_LIMIT_MS, () => `${program} did not become ready:\n${output}`);
  } catch (error) {
    await stop();
    throw error;
  }
  return { url, output: () => output, stop };
}

function takesConnections(url: string): Promise<boolean> {
  const socket = connect(Number(new URL(url).port), "127.0.0.1");
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
