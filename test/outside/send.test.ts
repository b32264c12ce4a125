import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startGateway } from "../gateway/support.js";
import { spawnIn } from "../support/cli.js";
import { never, writeFiles } from "../support/scratch.js";
import { BACKENDS, createWorld, MEMBER, OWNER } from "../support/world.js";
import { botIn, startChat } from "./support.js";

test("a post is sent with no model, is no directive, and can be asked about", async () => {
  const chat = await startChat();
  await chat.say("/think low");
  await chat.bot.send("test:owner", { text: "/think high" });
  await chat.bot.send("test:owner", { text: "Ticket **41** is closed." });
  expect((await chat.shown()).slice(1)).toEqual(["/think high", "Ticket 41 is closed."]);
  expect(chat.model.requests).toEqual([]);

  await chat.say("Which ticket?");
  expect(chat.seen()).toMatch(/> \/think high\n.*> Ticket \*\*41\*\* is closed\.\n.*thinking low.*Which ticket\?$/s);
});

test("a post does not wait for a running turn, and /stop does not take it from the history", async () => {
  const chat = await startChat({ steps: [{ after: never() }] });
  await chat.send("Take your time.");
  await expect.poll(() => chat.model.requests.length).toBe(1);
  await chat.bot.send("test:owner", { text: "The lift is out." });
  await expect.poll(() => chat.sent.map(({ text }) => text)).toEqual(["The lift is out."]);

  await chat.say("/stop");
  await chat.say("What is out?");
  expect(chat.seen()).toContain("> The lift is out.");
});

test("a post in a thread enters that thread's history, and no other", async () => {
  const chat = await startChat();
  await chat.bot.send("test:team", { text: "Deployed.", thread: "7" });
  await chat.settle();
  expect(chat.sent).toMatchObject([{ to: "team", thread: "7", text: "Deployed." }]);

  await chat.say("What happened?", { group: "team" });
  expect(chat.seen()).not.toContain("Deployed.");
  await chat.say("What happened?", { group: "team", thread: "7" });
  expect(chat.seen()).toContain("> Deployed.");
});

test("a key drops a repeat for the same chat, even at the same moment or after a restart", async () => {
  const chat = await startChat();
  const send = (to) => chat.bot.send(to, { text: `For ${to}`, idempotencyKey: "a" });
  const both = await Promise.all([send("test:owner"), send("test:owner")]);
  expect(both.map(({ isNew }) => isNew).sort()).toEqual([false, true]);
  await chat.settle();
  await chat.restart();
  expect([await send("test:owner"), await send("test:team")]).toEqual([{ isNew: false }, { isNew: true }]);
  expect(await chat.shown()).toEqual(["For test:owner", "For test:team"]);
});

test("more posts than the model's window holds cost one summary, and the latest can still be asked about", async () => {
  const chat = await startChat();
  const post = (i) => chat.bot.send("test:owner", { text: `Post ${i}. ${"The disk is nearly full. ".repeat(300)}` });
  for (let i = 0; i < 400; i += 1) await post(i);
  await post("last");
  expect(await chat.settle().then(() => chat.say("What came last?"))).toEqual(["Noted."]);
  expect(chat.model.requests).toHaveLength(2);
  expect(chat.model.requests[0].messages[0].text).toContain("> Post 390.");
  expect(chat.seen()).toContain("> Post last.");
});

const file = (name, bytes) => ({ name, bytes: Buffer.from(bytes) });

test.each([
  ["nowhere:1", { text: "Hi" }, /"nowhere:1" must name a channel and a chat.*telegram \(account default\)/],
  ["telegram:1", { text: "Hi", account: "second" }, /on the account "second"/],
  ["telegram:@ann", { text: "Hi" }, /can match nothing on telegram/],
  ["telegram:1", { text: "Hi", thread: "" }, /cannot be the id of a thread/],
  [undefined, { text: "Hi" }, /bot.send: to: .*expected string, received undefined/],
  ["telegram:1", "Hi", /post: .*expected object, received string/],
  ["telegram:1", { text: 41 }, /post.text: .*expected string/],
  ["telegram:1", { text: "Hi", thread: 7 }, /post.thread: .*expected string/],
  ["telegram:1", { text: "Hi", idempotencyKey: 0 }, /post.idempotencyKey: .*expected string/],
  ["telegram:1", { text: "Hi", trusted: "false" }, /post.trusted: .*expected boolean/],
  ["telegram:1", { files: ["a.txt"] }, /post.files\[0\]: .*expected object/],
  ["telegram:1", { text: " \n" }, /nothing to send/],
  ["telegram:1", { text: "Hi", idempotencyKey: "" }, /key is empty/],
  ["telegram:1", { text: "a".repeat(200_001) }, /200/],
  ["telegram:1", { files: Array(11).fill(file("a.txt", "a")) }, /up to 10 files/],
])("a bad post to %s is refused with its cause (%#)", async (to, post, cause) => {
  await expect(botIn(await createWorld()).send(to, post)).rejects.toThrow(cause);
});

test.each(BACKENDS)("on the %s backend, a bot that is not started speaks through one that is", async (backend) => {
  const world = await createWorld({ backend });
  const other = botIn(world);
  await other.send(`telegram:${MEMBER}`, { text: "While it was down." });
  const running = other.run(`telegram:${OWNER}`, "Report.");

  await botIn(world).start();
  await other.send(`telegram:${MEMBER}`, { text: "While it is up." });
  expect(await running).toMatchObject({ ok: true, text: "echo: Report." });
  await expect.poll(() => world.shown(MEMBER)).toEqual(["While it was down.", "While it is up."]);
  await expect.poll(() => world.shown(OWNER)).toEqual(["echo: Report."]);
});

test("files are copied before the call resolves, and a repeat or a refusal leaves no copy", async () => {
  const world = await createWorld();
  const bot = botIn(world);
  const copies = () =>
    readdirSync(join(world.stateDir, "outbox"), { recursive: true, withFileTypes: true }).filter((each) =>
      each.isFile(),
    );
  const post = { text: "March.", files: [file("march.csv", "a,b\n1,2\n")], idempotencyKey: "march" };
  await bot.send("telegram:1", post);
  await bot.send("telegram:1", post);
  const halfGood = { files: [file("a.txt", "a"), file("b.txt", "")] };
  await expect(bot.send("telegram:1", halfGood)).rejects.toThrow("b.txt is empty");
  expect(copies()).toHaveLength(1);

  await bot.start();
  await expect.poll(() => world.telegram.chat(OWNER)).toHaveLength(2);
  expect(JSON.stringify(world.telegram.chat(OWNER))).toMatch(/March\..*march\.csv/);
});

test("a post reaches a web chat", async () => {
  const bot = await startGateway();
  const web = await bot.join();
  await web.call("message.send", { to: "web:owner", thread: "ops", message: "Backed up." });
  expect((await web.call("chat.history", { chat: "ops" })).messages).toMatchObject([{ markdown: "Backed up." }]);
});

test("natter send posts through the running bot, or leaves the post for its start", async () => {
  const bot = await startGateway();
  writeFiles(bot.folder, { "report.txt": "All is well." });
  const send = (...flags) => spawnIn(bot, ["send", "--to", `telegram:${MEMBER}`, ...flags]).ended;

  expect(await send("--message", "**Up.**", "--file", "report.txt")).toMatchObject({
    code: 0,
    stdout: `Stored for telegram:${MEMBER}.\n`,
  });
  await expect.poll(() => JSON.stringify(bot.telegram.chat(MEMBER))).toMatch(/Up\..*report\.txt/);
  expect(await send("--file", "gone.txt")).toMatchObject({ code: 1, stderr: "Cannot send gone.txt (ENOENT).\n" });

  await bot.stop();
  expect(await send("--message", "Down.")).toMatchObject({ code: 0 });
  await bot.restart();
  await expect.poll(() => bot.shown(MEMBER).at(-1)).toBe("Down.");
});

test("after natter send, a turn asks for confirmation only if the post was --untrusted", async () => {
  const bot = await startGateway();
  async function rememberAfter(...flags) {
    await spawnIn(bot, ["send", "--to", `telegram:${MEMBER}`, "--message", "Up.", ...flags]).ended;
    await expect.poll(() => bot.shown(MEMBER).at(-1)).toBe("Up.");
    bot.model.script.push({ calls: [{ name: "write", input: { path: "MEMORY.md", content: "x", append: true } }] });
    bot.model.script.push({ text: "Noted." });
    bot.telegram.say(MEMBER, "Remember that.");
  }

  await rememberAfter();
  await expect.poll(() => bot.shown(MEMBER).at(-1)).toBe("Noted.");
  await rememberAfter("--untrusted");
  await expect.poll(() => bot.shown(MEMBER).at(-1)).toContain("must confirm this");
});
