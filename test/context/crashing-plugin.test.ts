import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { spawnIn } from "../support/cli.js";
import { createWorld, OWNER } from "../support/world.js";

const script = fileURLToPath(new URL("crashing-plugin.mjs", import.meta.url));

test("a message on which a plugin keeps crashing the process is set aside", async () => {
  const world = await createWorld();
  world.telegram.say(OWNER, "poison");
  world.telegram.say(OWNER, "afterwards");

  // The first crash is counted only if the message had to wait, so it takes four or five.
  for (let crashes = 0; crashes < 4; crashes += 1) await spawnIn(world, [], { script }).ended;
  void spawnIn(world, [], { script }).ended.then(() => world.shown().length === 0 && spawnIn(world, [], { script }));

  await expect
    .poll(() => world.shown(), { timeout: 60_000 })
    .toEqual([expect.stringContaining("set it aside"), "echo: afterwards"]);
}, 120_000);
