import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { spawnIn } from "../support/cli.js";
import { never } from "../support/scratch.js";
import { BACKENDS, createWorld, MEMBER, OWNER } from "../support/world.js";

const script = fileURLToPath(new URL("../support/bot-with-tools.mjs", import.meta.url));
const calling = (...names) => ({ calls: names.map((name) => ({ name, input: {} })) });
const runs = ({ folder }) => readFileSync(join(folder, "runs.txt"), "utf8").trim().split("\n");

test.each(BACKENDS)("on the %s backend, a kill loses no confirmed message and repeats no answer", async (backend) => {
  const senders = Array.from({ length: 10 }, (_, i) => 100 + i);
  const world = await createWorld({ backend, config: { channels: { telegram: { allowFrom: senders } } } });
  const echo = world.model.respond;
  world.model.respond = () => ({ after: never() });

  const bot = spawnIn(world, ["start"]);
  for (const text of ["one", "two"]) for (const sender of senders) world.telegram.say(sender, text);
  await expect.poll(() => [world.model.requests.length, world.telegram.unconfirmedCount]).toEqual([10, 0]);
  await bot.signal("SIGKILL");

  world.model.respond = echo;
  spawnIn(world, ["start"]);
  for (const sender of senders) world.telegram.say(sender, "three");
  await expect
    .poll(() => senders.map(world.shown))
    .toEqual(senders.map(() => ["echo: one", "echo: two", "echo: three"]));
});

test("a resumed turn repeats no model call and no tool, and learns that one outcome is unknown", async () => {
  const world = await createWorld();
  world.model.script.push(calling("charge", "crash_once"));
  world.telegram.say(OWNER, "go");
  await spawnIn(world, [], { script }).ended;

  spawnIn(world, [], { script });
  await expect.poll(() => world.shown()).toEqual(["⚠️ Crash once failed", "echo: go"]);
  expect(runs(world)).toEqual(["charge", "crash_once"]);
  expect(world.model.requests).toHaveLength(2);
  expect(world.model.requests[1].body.messages.slice(-2).map(({ content }) => content)).toEqual([
    "charged",
    expect.stringContaining("outcome is unknown"),
  ]);
});

test("a message that keeps crashing the process is set aside, and its neighbour is not blamed", async () => {
  const world = await createWorld();
  let crashes = 0;
  // The neighbour is still waiting for the model in each of the shared attempts.
  world.model.respond = ({ said }) =>
    said === "poison" ? calling("crash_always") : { text: `echo: ${said}`, after: crashes < 3 ? never() : undefined };
  world.telegram.say(MEMBER, "innocent");
  world.telegram.say(OWNER, "poison");
  world.telegram.say(OWNER, "afterwards");

  for (; crashes < 4; crashes += 1) await spawnIn(world, [], { script }).ended;
  spawnIn(world, [], { script });

  await expect.poll(() => world.shown()).toEqual([expect.stringContaining("set it aside"), "echo: afterwards"]);
  await expect.poll(() => [...new Set(world.shown(MEMBER))]).toEqual(["echo: innocent"]);
  expect(runs(world)).toHaveLength(4);
});
