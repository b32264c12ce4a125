import { defineCommand, definePlugin } from "natter";
import { scriptedModel, testBot } from "natter/testing";
import { describe, expect, test } from "vitest";
import { personValuesKey } from "../../src/state/plugins/keys.js";
import { changesToEraseStorage } from "../../src/state/plugins/storage.js";
import { startBot } from "../support/bot.js";
import { BACKENDS } from "../support/world.js";
import { storeOf } from "../usage/support.js";
import { deskChannel } from "./support.js";

const ann = { person: "desk:ann" };
const conversation = { id: "team", kind: "group", channelId: "desk", accountId: "default" };

describe.each(BACKENDS)("own storage on the %s backend", (backend) => {
  async function start() {
    const desk = deskChannel();
    const apis = [];
    const plugins = ["A", "B"].map((name) => definePlugin({ name, setup: (api) => void apis.push(api) }));
    const bot = await startBot({ backend, plugins, channels: [desk.channel] });
    const keepers = [(owner) => apis.at(-2).storage(owner), (owner) => apis.at(-1).storage(owner)];
    return { bot, keepers: [...keepers, (owner) => desk.context.storage(owner)] };
  }

  test("is apart for each keeper and owner, outlives a restart, and is erased by owner", async () => {
    const { bot, keepers } = await start();
    const thread = { conversation: { ...conversation, threadId: "1" } };
    const owners = ["bot", ann, { person: "desk:bob" }, { conversation }, thread];
    const all = () => keepers.flatMap((storage) => owners.map(storage));
    const read = () => Promise.all(all().map((values) => values.get("a:b")));
    const written = all().map((_, i) => ({ i }));

    await Promise.all(all().map((values, i) => values.set("a:b", written[i])));
    await bot.restart();
    expect(await read()).toEqual(written);

    const store = await storeOf(bot);
    for (const owner of [ann, { account: "desk:default", chat: "team" }]) {
      await store.commit({ changes: await changesToEraseStorage(store, owner) });
    }
    expect(await read()).toEqual(written.map((value, i) => ([0, 2].includes(i % owners.length) ? value : undefined)));
  });

  test("lets one of several claim a key, until it is deleted or expires", async () => {
    const { bot, keepers } = await start();
    const values = keepers[2](ann);

    const claims = await Promise.all([0, 1, 2, 3].map((n) => values.setIfAbsent("lock", n)));
    expect(claims.filter(Boolean)).toHaveLength(1);
    expect(await values.get("lock")).toBe(claims.indexOf(true));
    await values.delete("lock");
    expect(await values.setIfAbsent("lock", null, { ttlMs: 60_000 })).toBe(true);
    expect(await values.setIfAbsent("lock", 1)).toBe(false);

    await values.set("kept", 1, { ttlMs: 200 });
    await values.set("kept", 2);
    for (const key of ["lock", "brief"]) await values.set(key, 1, { ttlMs: 200 });
    await expect.poll(() => values.get("brief")).toBeUndefined();
    expect(await values.get("kept")).toBe(2);
    expect(await values.setIfAbsent("lock", 2)).toBe(true);
    expect(await (await storeOf(bot)).members(personValuesKey(ann))).toHaveLength(2);
  });
});

test("storage names what is wrong with a call", async () => {
  let api;
  const plugins = [definePlugin({ name: "A", setup: (given) => void (api = given) })];
  const chat = await testBot({ model: scriptedModel(), plugins });
  const values = api.storage("bot");

  await expect(values.set("a", undefined)).rejects.toThrow("use delete");
  await expect(values.set("a", "x".repeat(1_000_000))).rejects.toThrow("at most 1000000 bytes");
  await expect(values.set("a", 1, { ttlMs: Number.NaN })).rejects.toThrow("ttlMs must be");
  await expect(values.get("k".repeat(1001))).rejects.toThrow("at most 1000 characters");
  expect(() => api.storage({ person: undefined })).toThrow("needs an owner");
  expect(() => api.storage({ person: "123" })).toThrow("with their channel");
  await chat.stop();
  expect(() => api.storage("bot")).toThrow("only from a plugin's start to its stop");
});

test("a plugin starts before any message, and can store as it stops", async () => {
  let storage;
  let stops;
  const counter = definePlugin({
    name: "Counter",
    setup: (api) => api.addCommand(defineCommand({ name: "stops", description: "Count", run: () => `${stops}` })),
    async start(context) {
      storage = context.storage("bot");
      stops = (await storage.get("stops")) ?? 0;
    },
    stop: () => storage.set("stops", stops + 1),
  });
  await using chat = await testBot({ model: scriptedModel(), plugins: [counter] });

  expect(await chat.say("/stops")).toEqual(["0"]);
  await chat.restart();
  expect(await chat.say("/stops")).toEqual(["1"]);
});

test("a plugin that cannot start stops the bot's start, and those before it", async () => {
  const stopped = [];
  const plugin = (name, start) => definePlugin({ name, setup() {}, start, stop: () => stopped.push(name) });
  const plugins = [plugin("A"), plugin("B", () => Promise.reject(new Error("No database."))), plugin("C")];

  await expect(testBot({ model: scriptedModel(), plugins })).rejects.toThrow(
    "The plugin B could not start. No database.",
  );
  expect(stopped).toEqual(["A"]);
});
