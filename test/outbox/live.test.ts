import { setImmediate as tick } from "node:timers/promises";
import { definePlugin, NatterError, renderPlainText } from "natter";
import { expect, onTestFinished, test } from "vitest";
import { discord } from "../../channels/discord/index.js";
import { Drafts } from "../../src/chat/outbox/drafts.js";
import { LiveSignals } from "../../src/chat/outbox/live.js";
import { Pacer } from "../../src/chat/outbox/pacer.js";
import { BOT, SERVER_ID } from "../../src/testing/discord-chats.js";
import { setUpAdapter } from "../channels/discord-support.js";
import { startBot } from "../support/bot.js";
import { spawnIn } from "../support/cli.js";
import { latch } from "../support/scratch.js";
import { createWorld, OWNER } from "../support/world.js";

const inThread = (threadId) => ({ id: "team", kind: "thread", threadId });

test.each([
  ["refused", ["a", "b", "a"]],
  ["markup_rejected", ["a", "a", "b", "a"]],
])("after a preview fails as %s, previews go to %j", async (code, expected) => {
  const tried = [];
  const show = async ({ conversation }) => {
    tried.push(conversation.threadId);
    throw new NatterError("No.", { code });
  };
  const channel = { format: { maxLength: 100, render: renderPlainText }, preview: { isAvailable: () => true, show } };
  const live = new LiveSignals({ channel, pacer: new Pacer(), log: { debug() {} }, mayShow: () => true });
  onTestFinished(() => live.cancelAll());
  const preview = (threadId) => {
    live.show({ type: "preview", to: { conversation: inThread(threadId) }, markdown: "Hi" });
    return tick();
  };

  for (const threadId of ["a", "a", "b"]) await preview(threadId);
  live.cancel(inThread("a"));
  await tick();
  await preview("a");
  expect(tried).toEqual(expected);
});

test("a pause that a preview was asked for holds that chat, and no other", async () => {
  const show = () => Promise.reject(new NatterError("Wait.", { code: "slow", retryable: true, retryAfterMs: 600_000 }));
  const preview = { isAvailable: () => true, show };
  const channel = { format: { maxLength: 100, render: renderPlainText }, preview, showTyping: show };
  const pacer = new Pacer();
  const live = new LiveSignals({ channel, pacer, log: { debug() {} }, mayShow: () => true });
  const other = { id: "other", kind: "group" };
  const beforeMs = performance.now();

  live.show({ type: "preview", to: { conversation: inThread("a") }, markdown: "Hi" });
  live.show({ type: "typing", to: { conversation: other } });
  await tick();
  live.cancelAll();
  expect(pacer.bookInChat(inThread("a"), beforeMs)).toBeGreaterThanOrEqual(600_000);
  expect(pacer.bookPreview(inThread("b"), beforeMs)).toBe(false);
  expect(pacer.bookInChat(other, beforeMs)).toBe(0);
  expect(pacer.bookInChat(inThread("a"), performance.now() + 600_000)).toBe(0);
});

test("a crash just after a draft's last edit does not repeat the answer", async () => {
  const world = await createWorld({
    config: {
      channels: { telegram: { groups: { "-5": {} }, streaming: { mode: "partial" } } },
      messages: { responseUsage: "tokens" },
    },
  });
  const { telegram, model, shown } = world;
  const say = (text) => telegram.say(OWNER, `@test_bot ${text}`, { chat: { id: -5, type: "supergroup" } });
  const done = latch();
  model.script.push({ text: ["One two", done] }, { text: "Next." });
  const bot = spawnIn(world, ["start"]);
  say("count");
  await expect.poll(() => shown(-5)).toEqual(["One two"]);
  // This takes a commit after the one that stores the draft's id.
  telegram.say(OWNER, "/whoami");
  await expect.poll(shown).toHaveLength(1);

  // Only the final text has the footer. The edit takes effect, and its receipt finds the bot dead.
  telegram.beforeCall = (method, { text }) =>
    method === "editMessageText" && text.includes("Usage") && bot.signal("SIGKILL");
  done.open();
  await bot.ended;
  const answer = "One two\n\nUsage: 1.2k in / 340 out";
  await expect.poll(() => shown(-5)).toEqual([answer]);

  spawnIn(world, ["start"]);
  say("go on");
  await expect.poll(() => shown(-5)).toEqual([answer, expect.stringMatching(/^Next.\n/)]);
  expect(model.requests).toHaveLength(2);
});

test("trace lines follow an answer that began as a draft", async () => {
  const chat = await startBot({
    config: { channels: { telegram: { groups: { "-5": {} }, streaming: { mode: "partial" } } } },
    plugins: [definePlugin({ name: "Notes", setup: (api) => api.beforeTurn(({ trace }) => trace("found 1")) })],
  });
  const done = latch();
  chat.model.script.push({ text: ["One", done, " two"] });
  await chat.send("@test_bot /trace on count", { chat: { id: -5, type: "supergroup" } });
  await expect.poll(() => chat.shown(-5)).toEqual(["One"]);
  done.open();
  await expect.poll(() => chat.shown(-5)).toEqual(["One two", "🔎 Notes: found 1"]);
});

test("a draft whose receipt was lost is taken up again, and leaves no second one", async () => {
  const { fake, chats, channel } = await setUpAdapter();
  const { signal } = new AbortController();
  const drafts = new Drafts({ key: "discord", channel }, { store: { commit: async () => true } }, signal);
  const show = (text) => drafts.show({ conversation: { id: chats.owner, kind: "direct" }, kind: "answer", text });

  fake.http.failures.push({ status: "lost" });
  await expect(show("One")).rejects.toMatchObject({ retryable: true });
  await show("One two");
  await show("One two three");
  expect(fake.shown(chats.owner).map(({ text }) => text)).toEqual(["One two three"]);
});

test("an answer whose thread was archived under its draft goes as a new message", async () => {
  const { fake, ids, chats, settings } = await setUpAdapter();
  const bot = await startBot({ channels: [discord({ ...settings, groups: { [SERVER_ID]: {} }, pacing: false })] });
  const thread = fake.open("thread", { parent_id: chats.group });
  const texts = () => fake.shown(thread).map(({ text }) => text);
  const done = latch();
  bot.model.script.push({ text: ["One", done, " two"] });
  fake.say(ids.owner, thread, `<@${BOT.id}> count`);
  await expect.poll(texts).toEqual(["One"]);

  fake.chats.get(thread).thread_metadata = { archived: true };
  done.open();
  await expect.poll(texts).toEqual(["One two"]);
  await bot.stop();
});
