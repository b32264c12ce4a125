import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { spawnIn } from "../support/cli.js";
import { createWorld } from "../support/world.js";
import { env } from "./support.js";

const script = fileURLToPath(new URL("cli-as-user.mjs", import.meta.url));

/** A world with a sandbox for its members, whose commands run as an ordinary user. `handOver` gives them new files. */
export async function usersWorld() {
  const world = await createWorld();
  world.config.tools = { sandbox: { for: "members" } };
  onTestFinished(() => void execFileSync("chmod", ["-R", "u+rwx", world.folder]));
  const asUser = (...args) => spawnIn(world, args, { env, script });
  const handOver = () => process.getuid() === 0 && execFileSync("chown", ["-R", "65534", world.folder]);
  handOver();
  return { world, asUser, handOver };
}

/**
 * Closes `a/b/c` and each folder above it, as a command can. A test does this itself once the bot is frozen or dead, as
 * a bot that is watching stops such a command and opens the folders again within moments.
 */
export function closeUp(root) {
  for (const [path, mode] of Object.entries({ "a/b/c": 0, "a/b": 0, a: 0o400, ".": 0 })) {
    chmodSync(join(root, path), mode);
  }
}

export function onlySpaceIn(stateDir) {
  const names = readdirSync(join(stateDir, "spaces"));
  expect(names).toHaveLength(1);
  return join(stateDir, "spaces", names[0]);
}
