import { randomUUID } from "node:crypto";
import { NatterError, renderPlainText } from "natter";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Typing } from "../../channels/slack/typing.js";
import { LiveSignals } from "../../src/chat/outbox/live.js";
import { Pacer } from "../../src/chat/outbox/pacer.js";
import { startBot } from "../support/bot.js";
import { latch } from "../support/scratch.js";
import { BACKENDS, MEMBER, OTHER_MEMBER, OWNER } from "../support/world.js";

const chatOf = (id) => ({ id: String(id), kind: "direct" });
const slowDown = (retryAfterMs) => new NatterError("Wait.", { code: "slow", retryable: true, retryAfterMs });

function useFakeTimers() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => vi.useRealTimers());
}

describe.each(BACKENDS)("on the %s backend", (backend) => {
  test("people who wait for a slot see typing, also after a restart, and are then answered", async () => {
    const chat = await startBot({ backend, config: { agents: { defaults: { maxConcurrent: 1 } } } });
    const typedIn = () =>
      new Set(chat.telegram.calls.flatMap(({ method, params }) => (method === "sendChatAction" ? params.chat_id : [])));
    const done = latch();
    chat.model.respond = () => ({ after: done, text: "Done." });
    for (const from of [OWNER, MEMBER, OTHER_MEMBER]) await chat.send("hi", { from });

    await expect.poll(typedIn).toEqual(new Set([OWNER, MEMBER, OTHER_MEMBER]));
    expect(chat.model.requests).toHaveLength(1);

    await chat.stop({ graceMs: 0 });
    chat.telegram.calls.length = 0;
    await chat.restart();
    await expect.poll(typedIn).toEqual(new Set([OWNER, MEMBER, OTHER_MEMBER]));

    done.open();
    await expect
      .poll(() => [OWNER, MEMBER, OTHER_MEMBER].flatMap((id) => chat.shown(id)))
      .toEqual(["Done.", "Done.", "Done."]);
  });

  test("a 429 for a reply stops typing in other chats, and not their replies", async () => {
    const calls = [];
    let receive;
    const desk = {
      id: "desk",
      settings: { allowFrom: ["ann", "bo"] },
      format: { maxLength: 4000, render: renderPlainText },
      start: (context) => void ({ receive } = context),
      showTyping: async ({ id }) => calls.push(`typing ${id}`),
      async send({ conversation: { id } }) {
        calls.push(`send ${id}`);
        if (id === "ann") throw slowDown(600_000);
      },
    };
    const chat = await startBot({ backend, channels: [desk] });
    const send = (id, text) => receive({ id: randomUUID(), conversation: chatOf(id), sender: { id }, text });
    const done = latch();
    chat.model.respond = () => ({ after: done, text: "Done." });
    await send("ann", "/think low");
    await expect.poll(() => calls).toEqual(["send ann"]);

    const { settled } = await send("bo", "hi");
    await chat.untilModelIsAsked();
    // This turn began later, so by the time that it types, the first has asked to.
    await chat.send("hi");
    await expect.poll(() => chat.telegram.calls.map(({ method }) => method)).toContain("sendChatAction");
    done.open();
    await settled();
    expect(calls).toEqual(["send ann", "send bo"]);
  });
});

describe("with a rate of 25 calls a second", () => {
  function setUp({ fail = () => {} } = {}) {
    useFakeTimers();
    const typed = [];
    const previews = [];
    const channel = {
      format: { maxLength: 100, render: renderPlainText },
      preview: { isAvailable: () => true, show: async ({ text }) => previews.push(text) },
      async showTyping({ id }) {
        typed.push(id);
        fail();
      },
    };
    const pacer = new Pacer({ direct: { perSecond: 1, burst: 5 }, overall: { perSecond: 25, burst: 5 } });
    const live = new LiveSignals({ channel, pacer, log: { debug() {} }, mayShow: () => true });
    onTestFinished(() => live.cancelAll());
    const type = (count) => {
      for (let id = 0; id < count; id += 1) live.show({ type: "typing", to: { conversation: chatOf(id) } });
    };
    return { typed, previews, pacer, live, type };
  }

  test("typing keeps to it, reaches every chat in turn, and never makes a reply wait", async () => {
    const { typed, pacer, type } = setUp();
    for (let second = 1; second <= 12; second += 1) {
      if (second % 4 === 1) type(256);
      await vi.advanceTimersByTimeAsync(1000);
      expect(pacer.bookOverall(performance.now())).toBe(0);
      expect(typed.length + second).toBeLessThanOrEqual(5 + 25 * second);
    }
    expect(new Set(typed).size).toBe(256);
  });

  test("typing gets nothing while replies use it all, and none that is stale by then", async () => {
    const { typed, pacer, type } = setUp();
    for (let i = 0; i < 250; i += 1) pacer.bookOverall(performance.now());
    type(10);
    await vi.advanceTimersByTimeAsync(20_000);
    expect(typed).toEqual([]);
  });

  test("a first sign of life goes ahead of other typing and of previews", async () => {
    const { typed, previews, live, type } = setUp();
    type(100);
    const before = typed.length;
    const served = live.showWaiting(chatOf("waiting"), { isUrgent: true });
    live.show({ type: "preview", to: { conversation: chatOf(0) }, markdown: "Hi" });
    await vi.advanceTimersByTimeAsync(50);
    expect([await served, typed.slice(before), previews]).toEqual([true, ["waiting"], []]);
  });

  test("a 429 for typing holds all typing for that long, and no reply", async () => {
    const fail = vi.fn().mockImplementationOnce(() => {
      throw slowDown(3000);
    });
    const { typed, pacer, type } = setUp({ fail });
    type(1);
    await vi.advanceTimersByTimeAsync(0);
    type(3);
    await vi.advanceTimersByTimeAsync(2900);
    expect(typed).toEqual(["0"]);
    expect(pacer.bookInChat(chatOf(0), performance.now())).toBe(0);
    await vi.advanceTimersByTimeAsync(200);
    expect(typed).toEqual(expect.arrayContaining(["1", "2"]));
  });
});

test("typing counts in its chat, leaves room there, and stays out of a held one", () => {
  const pacer = new Pacer({ direct: { perSecond: 1, burst: 3 } });
  expect([0, 0, 0].map((atMs) => pacer.bookTyping(chatOf(1), atMs))).toEqual([true, true, false]);
  expect([0, 0].map((atMs) => pacer.bookInChat(chatOf(1), atMs))).toEqual([0, 1000]);

  pacer.hold(chatOf(2), 600_000, 0);
  pacer.holdTyping(600_000, 0);
  expect([2, 3].map((id) => pacer.bookTyping(chatOf(id), 61_000))).toEqual([false, true]);
});

describe("Slack's reaction", () => {
  function setUp() {
    useFakeTimers();
    const reactions = { add: vi.fn(async () => {}), remove: vi.fn(async () => {}) };
    const typing = new Typing({ reactions }, {});
    return { reactions, show: (id) => typing.show({ id: "C1", kind: "thread", threadId: String(id) }) };
  }

  test("is added no more often than it may be removed", async () => {
    const { reactions, show } = setUp();
    for (let second = 0; second < 70; second += 1) {
      if (second === 60) expect(reactions.add).toHaveBeenCalledTimes(20);
      await show(second);
      await vi.advanceTimersByTimeAsync(1000);
    }
    expect(reactions.add).toHaveBeenCalledTimes(30);
  });

  test("waits out a 429, and is then added after all", async () => {
    const { reactions, show } = setUp();
    const { webApi } = await import("@slack/bolt");
    const limited = new webApi.WebAPIRateLimitedError(3);
    reactions.add.mockRejectedValueOnce(limited);
    await expect(show(1)).rejects.toMatchObject({ retryAfterMs: 3000 });
    await show(2);
    expect(reactions.add).toHaveBeenCalledTimes(1);
    await vi.advanceTimersByTimeAsync(3000);
    await show(1);
    expect(reactions.add).toHaveBeenCalledTimes(2);
  });
});
