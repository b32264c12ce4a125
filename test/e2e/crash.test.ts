import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { spawnIn } from "../support/cli.js";
import { never, writeFiles } from "../support/scratch.js";
import { BACKENDS, createWorld, MEMBER, OWNER } from "../support/world.js";

const script = fileURLToPath(new URL("../support/bot-with-tools.mjs", import.meta.url));
const calling = (...names) => ({ calls: names.map((name) => ({ name, input: {} })) });
const runs = ({ folder }) => readFileSync(join(folder, "runs.txt"), "utf8").match(/.+/g) ?? [];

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

test.each(BACKENDS)(
  "on the %s backend, a message that keeps crashing the process is set aside, and no other",
  { timeout: 180_000 },
  async (backend) => {
    const world = await createWorld({ backend });
    let crashes = 0;
    // The neighbour is still waiting for the model at each crash.
    world.model.respond = ({ said }) =>
      said === "poison" ? calling("crash_always") : { text: `echo: ${said}`, after: crashes < 4 ? never() : undefined };
    world.telegram.say(MEMBER, "innocent");
    world.telegram.say(OWNER, "poison");
    world.telegram.say(OWNER, "afterwards");

    for (; crashes < 4; crashes += 1) await spawnIn(world, [], { script }).ended;
    spawnIn(world, [], { script });

    await expect
      .poll(() => world.shown(), { timeout: 40_000 })
      .toEqual([expect.stringContaining("set it aside"), "echo: afterwards"]);
    await expect.poll(() => [...new Set(world.shown(MEMBER))]).toEqual(["echo: innocent"]);
    expect(runs(world)).toHaveLength(4);
  },
);

/** Twenty people write, and the bot is killed `kills` times, each time once `isUnderWay` holds for that start. */
async function killRepeatedly(backend, { kills, respond, isUnderWay }) {
  const senders = Array.from({ length: 20 }, (_, i) => 100 + i);
  const world = await createWorld({ backend, config: { channels: { telegram: { allowFrom: senders } } } });
  world.model.respond = respond;
  for (const sender of senders) world.telegram.say(sender, "hello");

  for (let starts = 1; starts <= kills; starts += 1) {
    const bot = spawnIn(world, [], { script });
    await expect.poll(() => isUnderWay(world, starts * senders.length), { timeout: 40_000 }).toBe(true);
    await bot.signal("SIGKILL");
  }
  return { world, shown: () => new Set(senders.map((sender) => world.shown(sender).at(-1))) };
}

test.each(BACKENDS)(
  "on the %s backend, kills from outside neither make turns take turns nor set a message aside",
  { timeout: 180_000 },
  async (backend) => {
    const { world, shown } = await killRepeatedly(backend, {
      kills: 5,
      respond: () => ({ after: never() }),
      // No call ever returns, so this holds only while all the turns wait side by side.
      isUnderWay: ({ model, telegram }, calls) => model.requests.length >= calls && telegram.unconfirmedCount === 0,
    });

    world.model.respond = () => ({ text: "Answered." });
    spawnIn(world, [], { script });
    await expect.poll(shown, { timeout: 40_000 }).toEqual(new Set(["Answered."]));
  },
);

test("kills during a slow tool cost the tool's result, and never the answer", { timeout: 120_000 }, async () => {
  const { world, shown } = await killRepeatedly("embedded", {
    kills: 5,
    respond: ({ body }) => (body.messages.at(-1).role === "tool" ? { text: "Answered." } : calling("hang")),
    isUnderWay: (world, count) => existsSync(join(world.folder, "runs.txt")) && runs(world).length >= count,
  });

  spawnIn(world, [], { script });
  await expect.poll(shown).toEqual(new Set(["Answered."]));
  expect(world.model.requests.at(-1).body.messages.at(-1).content).toContain("will not run again");
});

test("a tool that crashes the process after a wait is given up, however often the model calls it", async () => {
  const world = await createWorld();
  world.model.script.push(calling("crash_late"), calling("crash_late"));
  world.telegram.say(OWNER, "go");

  for (let crashes = 0; crashes < 5; crashes += 1) await spawnIn(world, [], { script }).ended;
  spawnIn(world, [], { script });
  await expect.poll(() => world.shown()).toEqual(["echo: go"]);
  expect(runs(world)).toHaveLength(5);
}, 120_000);

test("a message is set aside if the model answers each crash by calling the same tool anew", async () => {
  const world = await createWorld();
  world.model.respond = () => calling("crash_once");
  world.telegram.say(OWNER, "poison");

  for (let crashes = 0; crashes < 4; crashes += 1) await spawnIn(world, [], { script }).ended;
  spawnIn(world, [], { script });
  await expect.poll(() => world.shown().at(-1)).toContain("set it aside");
  expect(runs(world)).toHaveLength(4);
}, 120_000);

test.each([
  ["embedded", "provider", "throw", 4],
  ["embedded", "provider", "reject", 4],
  ["embedded", "provider", "die", 7],
  // A hook's first crash counts only if the message had to wait.
  ["embedded", "hook", "exit", 5],
  ["redis", "provider", "exit", 4],
])(
  "on %s, a message whose %s crashes after a wait (%s) is set aside within %i crashes, and no other",
  { timeout: 180_000 },
  async (backend, part, how, crashes) => {
    const world = await createWorld({ backend });
    world.model.respond = () => ({ text: "Answered." });
    world.telegram.say(MEMBER, "innocent");
    world.telegram.say(OWNER, `poison:${how}`);

    const isSetAside = () => world.shown().length > 0;
    for (let starts = 0; starts <= crashes && !isSetAside(); starts += 1) {
      const { child } = spawnIn(world, ["--with", part], { script });
      await expect.poll(() => isSetAside() || (child.exitCode ?? child.signalCode), { timeout: 60_000 }).toBeTruthy();
    }
    writeFiles(world.folder, { release: "" });
    await expect
      .poll(() => [world.shown(), world.shown(MEMBER)], { timeout: 40_000 })
      .toEqual([[expect.stringContaining("set it aside")], ["Answered."]]);
  },
);

test("kills during a slow hook set no message aside", { timeout: 120_000 }, async () => {
  const world = await createWorld();
  world.telegram.say(OWNER, "hello");

  for (let starts = 1; starts <= 8; starts += 1) {
    const bot = spawnIn(world, ["--with", "hook"], { script });
    await expect.poll(() => existsSync(join(world.folder, "runs.txt")) && runs(world).length).toBe(starts);
    await bot.signal("SIGKILL");
  }
  writeFiles(world.folder, { release: "" });
  spawnIn(world, ["--with", "hook"], { script });
  await expect.poll(() => world.shown()).toEqual(["echo: hello"]);
});
