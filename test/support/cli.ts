import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

const CLI = fileURLToPath(new URL("../../dist/src/cli/main.js", import.meta.url));
const GUARD = new URL("loopback-only.mjs", import.meta.url).href;

/** Starts the built CLI, or another script, with no environment but what the test gives it. */
export function spawnCli(args, { cwd, env = {}, input, keepsInput, script = CLI }) {
  const child = spawn(process.execPath, ["--import", GUARD, script, ...args], { cwd, env: { HOME: cwd, ...env } });
  const run = { child, stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (chunk) => (run.stdout += chunk));
  child.stderr.setEncoding("utf8").on("data", (chunk) => (run.stderr += chunk));
  child.stdin.on("error", () => {});
  if (!keepsInput) child.stdin.end(input);

  const ended = once(child, "close").then(([code]) => ({ code, stdout: run.stdout, stderr: run.stderr }));
  const signal = (name) => {
    child.kill(name);
    return ended;
  };
  const logged = (level) =>
    run.stderr
      .split("\n")
      .filter((line) => line.startsWith("{") && line.endsWith("}"))
      .map((line) => JSON.parse(line))
      .filter((line) => line.level === level)
      .map(({ msg }) => msg);

  onTestFinished(() => signal("SIGKILL"));
  return Object.assign(run, { ended, signal, logged });
}

export const runCli = (args, options) => spawnCli(args, options).ended;

/** Runs a command against a world's configuration and state. */
export function spawnIn(world, args, options = {}) {
  const file = join(world.folder, "config.json");
  writeFileSync(file, JSON.stringify(world.config));
  return spawnCli([...args, "--config", file, "--state-dir", world.stateDir], { cwd: world.folder, ...options });
}
