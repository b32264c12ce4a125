import { describe, expect, test } from "vitest";
import { readWhereabouts } from "../../src/server/gateway-files.js";
import { addToChatLog } from "../../src/state/outbox/chat-log.js";
import { startProxy } from "../support/redis.js";
import { latch, never } from "../support/scratch.js";
import { BACKENDS, createWorld } from "../support/world.js";
import { commitTo, join, spawnGateway, startGateway, WRITER } from "./support.js";

describe.each(BACKENDS)("on the %s backend", (backend) => {
  test("a chat holds what the person saw, once, and is read in pages from the end", async () => {
    const bot = await startGateway({ backend, files: { "a.md": "A" } });
    const client = await bot.join();
    await client.follow("main");
    await client.send("/verbose on /reasoning on /usage tokens");
    bot.model.script.push({ calls: [{ name: "read", input: { path: "a.md" } }] }, { reasoning: "Hm.", text: "**A**" });
    await client.say("<b>read</b>", { idempotencyKey: "once" });
    await client.say("<b>read</b>", { idempotencyKey: "once" });

    expect(client.messages).toMatchObject([
      { seq: 1, kind: "user" },
      { seq: 2, kind: "notice" },
      { seq: 3, kind: "user", id: "once", text: "<b>read</b>" },
      { seq: 4, kind: "tool", text: expect.stringContaining("a.md") },
      { seq: 5, kind: "thinking", markdown: expect.stringContaining("Hm.") },
      { seq: 6, kind: "answer", markdown: "**A**", footer: expect.stringContaining("Usage") },
    ]);
    await expect.poll(() => client.rows.at(-1)).toMatchObject({ busy: false, contextWindow: 200_000 });
    expect(client.rows.at(-1).contextTokens).toBeGreaterThan(0);

    const page = (before) => client.call("chat.history", { before, limit: 4 });
    expect(await page()).toMatchObject({ messages: client.messages.slice(2), hasMore: true });
    expect(await page(3)).toMatchObject({ messages: client.messages.slice(0, 2), hasMore: false });
    expect((await client.call("chat.history", { chat: "other" })).messages).toEqual([]);
  });

  test("a connection that drops in mid-answer misses and doubles nothing", async () => {
    const bot = await startGateway({ backend });
    const proxy = await startProxy({ port: Number(new URL(bot.url).port) });
    const client = await bot.join({ url: proxy.url.replace("redis", "http") });
    const release = latch();
    bot.model.script.push({ text: ["Once", release, " upon"] });
    await client.follow("main");
    await client.send("story");
    await expect.poll(() => [client.previews.at(-1), client.typing[0]]).toEqual(["Once", "main"]);

    client.previews.length = 0;
    proxy.cut();
    await expect.poll(() => client.previews).toEqual(["Once"]);

    proxy.cut();
    release.open();
    await client.say("more");
    expect(client.shown().sort()).toEqual(["Once upon", "echo: more", "more", "story"]);
    expect(client.messages.map(({ seq }) => seq)).toEqual([1, 2, 3, 4]);
    expect([client.states.at(-1), client.previews.at(-1)]).toEqual([false, undefined]);
  });
});

test("messages that are sent together are all stored, in order, though the first has a file", async () => {
  const client = await (await startGateway()).join();
  const keys = Array.from({ length: 80 }, (_, i) => `key ${i}`);
  const attachments = [{ name: "a.txt", data: btoa("plums") }];
  await Promise.all(
    keys.map((idempotencyKey, i) =>
      client.send(i ? "/whoami" : "look", { idempotencyKey, ...(i === 0 && { attachments }) }),
    ),
  );
  const { messages } = await client.call("chat.history", { limit: 200 });
  expect(messages.filter(({ kind }) => kind === "user").map(({ id }) => id)).toEqual(keys);
});

test("chats that were left before they opened take no room, and one chat too many is refused", async () => {
  const client = await (await startGateway()).join();
  const others = (name, length) => Array.from({ length }, (_, i) => name + i);
  const leaveAtOnce = (chat) => Promise.all([client.follow(chat), client.unfollow(chat)]);
  await Promise.all(others("left", 64).map(leaveAtOnce));

  await Promise.all([...others("kept", 63), "main"].map((chat) => client.follow(chat)));
  await expect(client.follow("one-more")).rejects.toMatchObject({ code: "too_many" });
  await client.say("hi");
  expect(client.shown()).toEqual(["hi", "echo: hi"]);
});

test("long messages come in shorter pages, which leave none out", async () => {
  const bot = await startGateway();
  const lengths = [10, 900_000, 900_000, 900_000, 2_100_000];
  const messages = lengths.map((length, id) => ({ kind: "answer", id, atMs: 1, markdown: "a".repeat(length) }));
  await commitTo(bot, [addToChatLog({ conversation: { id: "owner:main" } }, messages)]);

  const client = await bot.join();
  const page = async (before) => {
    const { messages, hasMore } = await client.call("chat.history", { before });
    return [messages.map(({ seq }) => seq), hasMore];
  };
  expect([await page(), await page(5), await page(3)]).toEqual([
    [[5], true],
    [[3, 4], true],
    [[1, 2], false],
  ]);
});

test("abort stops the model, and a button press acts without being something said", async () => {
  const bot = await startGateway();
  const client = await bot.join();
  await client.follow("main");
  bot.model.script.push({ after: never() });
  await client.send("slow");
  await bot.untilModelIsAsked();
  await client.call("chat.abort", {});
  await expect.poll(() => bot.lastRequest().wasAborted).toBe(true);

  const { command } = (await client.say("/think")).buttons.find(({ label }) => label === "high");
  await client.call("chat.press", { command, idempotencyKey: "press" });
  expect(client.shown()).toEqual(["slow", "Stopped.", "/think", expect.any(String), "Thinking level set to high."]);
});

test("an admin is an owner, and a writer has chats and files of its own and hears of nobody else's", async () => {
  const bot = await startGateway({ files: { "a.md": "The owner's." } });
  const [owner, writer] = [await bot.join(), await bot.join({ token: WRITER })];
  await writer.follow("main");
  expect((await owner.say("/whoami")).text).toBe("Your id: web:owner\nRole: owner");
  expect((await writer.say("/whoami")).text).toMatch(/^Your id: web:writer\nRole: (?!owner)/);

  for (const client of [owner, writer]) {
    bot.model.script.push({ calls: [{ name: "read", input: { path: "a.md" } }] }, { text: "Read." });
    await client.say("read");
    expect(JSON.stringify(bot.lastRequest().body).includes("The owner's.")).toBe(client === owner);
  }
  expect(writer.shown().join()).not.toContain("web:owner");
  expect(new Set(writer.rows.map(({ key }) => key))).toEqual(new Set(["main:web:default:direct:writer:main"]));
});

test("with Redis, one process takes a message and its file, another runs the turn, and a third shows it", async () => {
  const world = await createWorld({ backend: "redis" });
  const [first, second, worker] = await Promise.all(
    ["channels", "channels", "worker"].map((role) => spawnGateway(world, "--role", role)),
  );
  const { token } = readWhereabouts(world.stateDir);
  const [sender, watcher] = await Promise.all([first, second].map(({ url }) => join({ url: url(), token })));
  await watcher.follow("main");

  const release = latch();
  world.model.script.push({ text: ["It says", release, " plums."] });
  const attachments = [{ name: "list.txt", mediaType: "text/plain", data: btoa("plums") }];
  await sender.send("what is in it?", { attachments });
  await expect.poll(() => watcher.previews).toContain("It says");
  release.open();
  await expect.poll(watcher.shown).toEqual(["what is in it?", "It says plums."]);
  expect(watcher.messages[0].attachments).toMatchObject([{ name: "list.txt", mediaType: "text/plain", sizeBytes: 5 }]);
  expect(JSON.stringify(world.model.requests[0].body)).toContain("plums");

  await sender.send("/think:high");
  await expect.poll(() => watcher.rows.at(-1).overrides).toEqual({ think: "high" });

  const get = (path) => fetch(worker.url() + path);
  expect(await (await get("/metrics")).text()).toContain("natter_turn_seconds_count 1");
  expect([(await get("/readyz")).status, (await get("/")).status]).toEqual([200, 404]);
});
