import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { spawnIn } from "../support/cli.js";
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

/** Starts `natter mcp login`. `link` resolves with the address that it shows, or with nothing if it ends first. */
export function startLogin(world, server, options) {
  const run = spawnIn(world, ["mcp", "login", server], options);
  const shown = new Promise((resolve) => {
    run.child.stdout.on("data", () => /paste that page/.test(run.stdout) && resolve(/^http\S+$/m.exec(run.stdout)[0]));
  });
  return Object.assign(run, { link: Promise.race([shown, run.ended.then(() => undefined)]) });
}

/** The operator follows the link, to a server that approves at once. */
export async function logIn(world, server) {
  const run = startLogin(world, server);
  const link = await run.link;
  if (link) await (await fetch(link)).text();
  return run.ended;
}
