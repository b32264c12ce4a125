import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { scratchFolder } from "../support/scratch.js";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

export const EVERYTHING = pathOf("../../node_modules/@modelcontextprotocol/server-everything/dist/index.js");
export const GUARD = pathOf("../support/loopback-only.mjs");

/** Under a shell that does not pass signals on, as under `npx`. */
export function oddServer(settings = {}) {
  const folder = scratchFolder();
  const [pidFile, muteFile] = [join(folder, "pids"), join(folder, "mute")];
  const args = ["-c", '"$@"; exit', "sh", process.execPath, pathOf("odd-server.mjs"), pidFile, muteFile];
  return {
    settings: { command: "/bin/sh", args, ...settings },
    muteFile,
    pids: () => (existsSync(pidFile) ? readFileSync(pidFile, "utf8").trim().split("\n").map(Number) : []),
  };
}

/** An orphan that has ended stays in the process table until something reaps it. */
export function isRunning(pid) {
  return /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim());
}

export const untilListed = (chat, times = 1) =>
  expect.poll(() => chat.logs.filter(({ msg }) => /MCP server .* has \d+ tools/.test(msg))).toHaveLength(times);
