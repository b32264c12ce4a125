import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { spawnIn } from "../support/cli.js";
import { never } from "../support/scratch.js";
import { BACKENDS, createWorld } from "../support/world.js";
import { isLongRun } from "./cluster.js";

const LIMIT_MS = 15_000;
const TURN_MS = 5000;
const KILLS = 5;

// This asserts a time, which a busy machine can spoil, so it is left to the long run.
test.runIf(isLongRun).each(BACKENDS)(
  `on the %s backend, 200 slow turns that were killed ${KILLS} times are answered within 15 s of the last start`,
  { timeout: 240_000 },
  async (backend) => {
    const chats = Array.from({ length: 200 }, (_, i) => 100 + i);
    const world = await createWorld({ backend, config: { channels: { telegram: { allowFrom: chats } } } });
    const patiently = { timeout: 40_000, interval: 100 };
    world.model.respond = () => ({ after: never() });
    for (const chat of chats) world.telegram.say(chat, "hello");

    for (let starts = 1; starts <= KILLS; starts += 1) {
      const bot = spawnIn(world, ["start"]);
      await expect.poll(() => world.model.requests.length, patiently).toBeGreaterThanOrEqual(starts * chats.length);
      await bot.signal("SIGKILL");
    }

    world.model.respond = () => ({ text: "Answered.", after: sleep(TURN_MS) });
    const startedAtMs = performance.now();
    spawnIn(world, ["start"]);
    await expect.poll(() => chats.map(world.shown), patiently).toEqual(chats.map(() => ["Answered."]));

    const tookMs = Math.round(performance.now() - startedAtMs);
    console.log(`From the last start to the last of ${chats.length} answers, ${backend}: ${tookMs} ms`);
    expect(tookMs).toBeLessThan(LIMIT_MS);
  },
);
