import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { spawnIn } from "../support/cli.js";
import { BACKENDS, createWorld } from "../support/world.js";
import { call } from "./support.js";

const script = fileURLToPath(new URL("approvals-mortal-bot.mjs", import.meta.url));

// Ann's turn is stored, opened, given a call, parked, shelved, approved, reopened, given a result and closed. Bob's is
// stored, opened and closed. Steps can share a transaction.
const FEWEST_STEPS = 10;
const MOST_STEPS = 14;

test.each(BACKENDS)(
  "on the %s backend, an approval from another channel is asked for and acted on once, over a kill at each step",
  { timeout: 300_000 },
  async (backend) => {
    const world = await createWorld({ backend });
    world.model.respond = ({ body }) => {
      const last = JSON.stringify(body.messages.at(-1));
      if (last.includes("refund me")) return call("refund", {});
      return { text: last.includes("Paid.") ? "Refunded." : "Hello." };
    };
    const redis = world.redis && new Redis(world.redis.url);
    onTestFinished(() => redis?.disconnect());

    let life = await spawnIn(world, [], { script }).ended;
    let kills = 0;
    for (; life.code === null && kills <= MOST_STEPS; kills += 1) {
      // This spares each start the wait for the dead process's lease and locks to lapse.
      for (const lease of (await redis?.keys("*lease:*")) ?? []) await redis.del(lease);
      for (const lock of (await redis?.keys("*:lock")) ?? []) await redis.del(lock);
      life = await spawnIn(world, [], { script }).ended;
    }
    expect(life, life.stderr).toMatchObject({ code: 0, stdout: '[["office:dana",true]]\n' });
    expect(kills).toBeGreaterThanOrEqual(FEWEST_STEPS);

    const read = (name) => readFileSync(join(world.folder, name), "utf8").trim().split("\n");
    expect(read("paid")).toEqual(["paid"]);
    // A kill between a send and its receipt repeats that message, under the same id.
    const sent = [...new Map(read("sent.jsonl").map((line) => JSON.parse(line))).values()];
    const on = (channel) => sent.filter((text) => text.startsWith(channel));
    expect(on("desk")).toEqual([expect.stringContaining("Refund needs approval"), "desk: Hello.", "desk: Refunded."]);
    expect(on("office")).toEqual([
      expect.stringContaining("Asked by desk:ann"),
      "office: Approved.",
      "office: Nothing is waiting for approval.",
    ]);
  },
);
