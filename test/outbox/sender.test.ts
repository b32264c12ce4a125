import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { renderPlainText } from "natter";
import { describe, expect, test } from "vitest";
import { withCommandPrefix } from "../../src/chat/outbox/layout.js";
import { withinReplyLimit } from "../../src/chat/outbox/limits.js";
import { Pacer } from "../../src/chat/outbox/pacer.js";
import { startSlackBot } from "../channels/slack-bot.js";
import { startBot } from "../support/bot.js";
import { spawnIn } from "../support/cli.js";
import { latch, never } from "../support/scratch.js";
import { API_KEY, BACKENDS, MEMBER, OWNER } from "../support/world.js";

const lines = Array.from({ length: 300 }, (_, i) => `if (a < ${i} && b > 0) run("${i}");`.padEnd(39, "/"));
const longCode = `Here:\n\`\`\`js\n${lines.join("\n")}\n\`\`\`\nDone.`;

describe.each(BACKENDS)("on the %s backend", (backend) => {
  test("a long answer arrives whole, with the footer at the end of its last message", async () => {
    const chat = await startBot({ backend, config: { messages: { responseUsage: "tokens" } } });
    chat.model.script.push({ text: longCode });
    const shown = await chat.say("code");

    expect(shown).toHaveLength(3);
    expect(shown.join("\n")).toBe(`Here:\n\n${lines.join("\n")}\n\nDone.\n\nUsage: 1.2k in / 340 out`);
  });

  test("a chat that is rate-limited keeps its order, and holds up no other", async () => {
    const chat = await startBot({ backend });
    const limit = { chatId: OWNER, status: 429, retryAfter: 0.05, times: Number.POSITIVE_INFINITY };
    chat.telegram.failures.push(limit);
    await chat.send("/think high");
    const { settled } = await chat.send("/think low");

    expect(await chat.say("hi", { from: MEMBER })).toEqual(["echo: hi"]);
    expect(chat.shown()).toEqual([]);
    limit.times = 0;
    await settled();
    expect(chat.shown()).toEqual(["Thinking level set to high.", "Thinking level set to low."]);
  });

  test("after a restart, sending goes on from the piece that it had reached", async () => {
    const chat = await startBot({ backend });
    const outage = { status: 502, times: Number.POSITIVE_INFINITY };
    chat.telegram.beforeCall = () => chat.telegram.messages.length === 1 && chat.telegram.failures.push(outage);
    chat.model.script.push({ text: longCode });
    await chat.send("code");
    await expect.poll(() => chat.logs.map(({ msg }) => msg)).toContainEqual(expect.stringContaining("error 502"));

    await chat.stop();
    outage.times = 0;
    await chat.restart();
    await chat.say("/stop");
    expect(chat.shown().join("\n")).toBe(`Here:\n\n${lines.join("\n")}\n\nDone.\nNothing to stop.`);
  });

  test("a flood of commands in a paced group gets only so many answers, and takes none from anyone else", async () => {
    const slow = latch();
    const sent = [];
    let receive;
    const desk = {
      id: "desk",
      settings: { allowFrom: ["ann", "bo"], groups: { team: {} } },
      format: { maxLength: 4000, render: renderPlainText },
      rates: { group: { perSecond: 1000, burst: 1 } },
      start: (context) => void ({ receive } = context),
      send: ({ text }) => slow.then(() => void sent.push(text)),
    };
    await startBot({ backend, channels: [desk] });
    const conversation = { id: "team", kind: "group" };
    const send = (id, text) => receive({ id: randomUUID(), conversation, sender: { id }, text, addressed: true });

    for (let i = 0; i < 15; i += 1) await send("ann", "/think low");
    expect(await send("ann", "/think high")).toMatchObject({ hasReply: false });
    const { settled } = await send("bo", "/verbose on");
    slow.open();
    await settled();
    expect(sent).toEqual([...Array(10).fill("Thinking level set to low."), "Verbose logging enabled."]);
    await (await send("ann", "/think")).settled();
    expect(sent.at(-1)).toContain("level: high");
  });

  test("a reply that is refused for good is kept for the operator, and the chat goes on", async () => {
    const chat = await startBot({ backend });
    chat.telegram.failures.push({ status: 403, description: "Forbidden: bot was blocked by the user" });
    expect(await chat.say(`one ${API_KEY}`)).toEqual([]);
    expect(await chat.say("two")).toEqual(["echo: two"]);

    const { stdout } = await spawnIn(chat, ["undelivered"]).ended;
    expect(stdout).toMatch(/telegram:default {2}chat 1 .*blocked by the user.*\n {2}echo: one \[secret\]\n$/);
  });
});

test("markup that is rejected goes again as plain text, with its links", async () => {
  const chat = await startBot();
  chat.telegram.failures.push({ status: 400, description: "Bad Request: can't parse entities" });
  chat.model.script.push({ text: "**a < b** [see](https://x.test)" });

  expect(await chat.say("hi")).toEqual(["a < b see (https://x.test)"]);
  expect(chat.telegram.messages[0].params.parse_mode).toBeUndefined();
});

test.each([
  ["direct", true, 1000],
  ["group", false, 1000],
  ["group", true, 100],
])("a %s chat (paced: %s) has room for %i unsent answers to commands", async (kind, paced, limit) => {
  const account = { key: "desk", paced, channel: { rates: { group: { perSecond: 1, burst: 1 } } } };
  const request = { message: { conversation: { id: "c", kind } }, person: "ann" };
  const replyWith = (waiting) =>
    withinReplyLimit({ length: async () => waiting, range: async () => [] }, account, request, "Done.");
  expect([await replyWith(limit - 1), await replyWith(limit)]).toEqual(["Done.", undefined]);
});

test("pacing allows a burst, then keeps to the rate, chat by chat", () => {
  const pacer = new Pacer({ direct: { perSecond: 1, burst: 3 } });
  const book = (id, atMs) => pacer.bookInChat({ id, kind: "direct" }, atMs);

  expect([0, 0, 0, 0, 0].map((atMs) => book("a", atMs))).toEqual([0, 0, 0, 1000, 2000]);
  expect(book("b", 0)).toBe(0);
  expect(book("a", 60_000)).toBe(0);
});

test("a thread is paced with its chat, unless the platform gives it a limit of its own", () => {
  const rate = { perSecond: 1, burst: 1 };
  const delays = (pacer) =>
    ["a", "b", "a"].map((threadId) => pacer.bookInChat({ id: "g", kind: "thread", threadId }, 0));
  expect(delays(new Pacer({ group: rate }))).toEqual([0, 1000, 2000]);
  expect(delays(new Pacer({ group: rate, thread: rate }))).toEqual([0, 0, 1000]);
});

test("a command's answer goes before waiting bubbles, and /stop drops them", async () => {
  const chat = await startBot();
  const slow = latch();
  chat.telegram.beforeCall = (method) => method === "sendMessage" && slow;
  chat.model.script.push({ calls: Array(4).fill({ name: "read", input: { path: "." } }) }, { after: never() });
  await chat.send("/v on go");
  await chat.untilModelIsAsked(2);

  await chat.send("/think high");
  const { settled } = await chat.send("/stop!");
  slow.open();
  await settled();
  expect(chat.shown()).toEqual(["📖 Read: .", "Thinking level set to high.", "Stopped."]);
});

test("a clean stop in the middle of a long reply repeats nothing", async () => {
  const chat = await startBot();
  const pieces = Array.from({ length: 12 }, (_, i) => `${i} `.repeat(1300).trim());
  chat.telegram.beforeCall = (method) => method === "sendMessage" && sleep(200);
  chat.model.script.push({ text: pieces.join("\n\n") });
  await chat.send("go");
  await expect.poll(() => chat.shown().length).toBeGreaterThan(0);

  await chat.restart();
  await chat.say("/stop");
  expect(chat.shown()).toEqual([...pieces, "Nothing to stop."]);
});

test("a preview is paced so that it always leaves room for a real message", () => {
  const pacer = new Pacer({ group: { perSecond: 1, burst: 3 } });
  const group = { id: "g", kind: "group" };
  expect([0, 0, 0].map((atMs) => pacer.bookPreview(group, atMs))).toEqual([true, true, false]);
  expect(pacer.bookInChat(group, 0)).toBe(0);
});

test("a draft is deleted even if the first attempt meets a rate limit", async () => {
  const { fake, model, shown } = await startSlackBot({ settings: { streaming: {} } });
  const thought = latch();
  model.script.push({ text: ["<think>Hm.", thought, "</think>NO_REPLY"] });
  fake.failures.push({ method: "chat.delete", error: "ratelimited", status: 429, retryAfter: 1 });
  fake.say("UOWNER", "DUOWNER", "!reasoning stream well?");
  await expect.poll(() => shown("DUOWNER")).toHaveLength(1);
  thought.open();
  await expect.poll(() => shown("DUOWNER")).toEqual([]);
});

test("a notice gets the platform's prefix on commands, and on no path", () => {
  const reply = { kind: "notice", text: "df -h /var /stop.txt /stop/x /stop-all, or /stop.", code: "ls /stop" };
  expect(withCommandPrefix(reply, "!", (name) => name === "stop")).toEqual({
    ...reply,
    text: "df -h /var /stop.txt /stop/x /stop-all, or !stop.",
  });
});
