import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { startBot } from "../support/bot.js";
import { spawnIn } from "../support/cli.js";
import { latch, never } from "../support/scratch.js";
import { BACKENDS, createWorld, MEMBER, OWNER } from "../support/world.js";
import { call } from "../tools/support.js";

const script = fileURLToPath(new URL("../support/bot-with-tools.mjs", import.meta.url));
const steering = { messages: { queue: { mode: "steer" } } };
const GROUP = { id: -1, type: "group" };

/** Each message of a request after the system prompt: a person's as its last line, and any other as its role. */
const outline = ({ body }) =>
  body.messages.slice(1).flatMap(({ role, content }) => (role === "user" ? content.match(/^[^[\n].*/gm) : role));

/** A bot whose model is working on its first reply to "one". */
async function busyBot(reply, { config = steering, ...where } = {}) {
  const chat = await startBot({ config });
  const release = latch();
  chat.model.script.push({ ...reply, after: release });
  const { settled } = await chat.send("one", where);
  await chat.untilModelIsAsked();
  const finish = async () => {
    release.open();
    await settled();
    return chat.model.requests.slice(1).map(outline);
  };
  return { ...chat, finish };
}

test("messages join the running turn at its next step, even if steer was chosen meanwhile, and /undo takes them all", async () => {
  const chat = await busyBot(call("session_status"), { config: {} });
  for (const text of ["/queue steer", "two", "three"]) await chat.send(text);
  expect(await chat.finish()).toEqual([["one", "assistant", "tool", "two", "three"]]);
  expect(chat.shown()).toEqual(["Queue mode set to steer.", "echo: two\n\nthree"]);

  await chat.say("/undo");
  await chat.say("four");
  expect(outline(chat.lastRequest())).toEqual(["four"]);
});

test("a Mistral model is sent no message straight after a tool's result", async () => {
  const models = { providers: { mock: { models: [{ id: "deep" }, { id: "devstral-small" }] } } };
  const config = { ...steering, models, agents: { defaults: { model: "mock/devstral-small" } } };
  const chat = await busyBot(call("session_status"), { config });
  await chat.send("two");
  expect(await chat.finish()).toEqual([["one", "assistant", "tool", "assistant", "two"]]);
});

test("a message gets its own turn if the running one ends first", async () => {
  const chat = await busyBot({ text: "first" });
  await chat.send("two");
  await chat.finish();
  expect(chat.shown()).toEqual(["first", "echo: two"]);
});

test.each([
  ["another person's message", "two", MEMBER],
  ["a message with a directive of its own", "/think high two", OWNER],
])("%s joins no turn, and nothing overtakes it", async (_, text, from) => {
  const config = { ...steering, channels: { telegram: { groups: { [GROUP.id]: { requireMention: false } } } } };
  const chat = await busyBot(call("session_status"), { config, chat: GROUP });
  await chat.send(text, { chat: GROUP, from });
  await chat.send("three", { chat: GROUP });
  expect((await chat.finish()).map((request) => request.at(-1))).toEqual(["tool", "two", "three"]);
});

describe.each(BACKENDS)("on %s", (backend) => {
  test("a kill at each step neither loses nor doubles a steering message", { timeout: 180_000 }, async () => {
    const world = await createWorld({ backend, config: steering });
    const { model, telegram } = world;
    const untilAsked = (times) => expect.poll(() => model.requests.length, { timeout: 60_000 }).toBe(times);
    const say = async (text) => {
      telegram.say(OWNER, text);
      await expect.poll(() => telegram.unconfirmedCount).toBe(0);
    };
    const start = () => spawnIn(world, [], { script });
    model.script.push({ after: never() }, call("crash_once"), { after: never() }, { text: "Both." });

    // Stored, while the model is asked.
    let bot = start();
    telegram.say(OWNER, "one");
    await untilAsked(1);
    await say("two");
    await bot.signal("SIGKILL");
    // Still waiting, while the tool runs.
    await start().ended;
    // Joined, while the model is asked again and one more waits.
    bot = start();
    await untilAsked(3);
    await say("three");
    await bot.signal("SIGKILL");

    start();
    await untilAsked(4);
    await expect.poll(() => world.shown()).toContain("Both.");
    await say("four");
    await expect.poll(() => world.shown().slice(-2)).toEqual(["Both.", "echo: four"]);
    const joined = ["one", "assistant", "tool", "two"];
    expect(model.requests.map(outline)).toEqual([
      ["one"],
      ["one"],
      joined,
      [...joined, "three"],
      [...joined, "three", "assistant", "four"],
    ]);
  });
});
