import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { spawnIn } from "../support/cli.js";
import { BACKENDS, createWorld } from "../support/world.js";
import { hook } from "./support.js";

const script = fileURLToPath(new URL("mortal-bot.mjs", import.meta.url));

// A post is stored, filed and receipted. A run is stored, opened, closed and receipted. Steps can share a transaction.
const FEWEST_STEPS = 8;
const MOST_STEPS = 10;

test.each(BACKENDS)(
  "on the %s backend, a send, a run and a hook's post are acted on once, over a kill at each step",
  { timeout: 300_000 },
  async (backend) => {
    const config = { commands: { ownerAllowFrom: ["desk:ann"] }, hooks: { alerts: hook({ to: "desk:ann" }) } };
    const world = await createWorld({ backend, config });
    world.model.respond = () => ({ text: `Answer ${world.model.requests.length}.` });
    const redis = world.redis && new Redis(world.redis.url);
    onTestFinished(() => redis?.disconnect());

    let life = await spawnIn(world, [], { script }).ended;
    let kills = 0;
    for (; life.code === null && kills <= MOST_STEPS; kills += 1) {
      // This spares each start the wait for the dead process's lease to lapse.
      for (const lease of (await redis?.keys("*lease:*")) ?? []) await redis.del(lease);
      life = await spawnIn(world, [], { script }).ended;
    }
    expect(life, life.stderr).toMatchObject({ code: 0, stdout: '{"text":"Answer 1.","status":200}\n' });
    expect(kills).toBeGreaterThanOrEqual(FEWEST_STEPS);

    // A kill between a send and its receipt repeats that message, under the same id.
    const lines = readFileSync(join(world.folder, "sent.jsonl"), "utf8").trim().split("\n");
    const sent = new Map(lines.map((line) => JSON.parse(line)));
    expect([...sent.values()]).toEqual(["Sent.", "Answer 1.", "Hooked.", "Answer 2."]);

    const history = JSON.stringify(world.model.requests.at(-1).body.messages.slice(1));
    expect(history.match(/Sent\.|Ran\.|Answer \d\.|Hooked\./g)).toEqual(["Sent.", "Ran.", "Answer 1.", "Hooked."]);
  },
);
