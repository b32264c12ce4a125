import { describe, expect, test } from "vitest";
import { startBot } from "../support/bot.js";
import { MEMBER, OTHER_MEMBER } from "../support/world.js";
import { startCommunity } from "./support.js";

const GROUPS = { lobby: { members: ["ann"] }, garden: {} };
const times = (count, each) => Array.from({ length: count }, (_, i) => each(i));

async function sayEach(chat, texts, how) {
  const replies = [];
  for (const text of texts) replies.push(...(await chat.say(text, how)));
  return replies;
}

describe("rateLimit", () => {
  test("by default a guest gets ten turns a minute in all chats together, and is told once", async () => {
    const chat = await startCommunity(GROUPS, { config: { rateLimit: {} } });
    const replies = await sayEach(chat, times(40, String), { from: "troll", group: "lobby" });
    expect(replies).toEqual([...times(10, (i) => `On ${i}`), expect.stringContaining("10 messages a minute")]);
    expect(await chat.say("here", { from: "troll" })).toEqual([]);
    expect(chat.model.requests).toHaveLength(10);

    expect(await chat.say("me", { from: "guest", group: "lobby" })).toEqual(["On me"]);
    await chat.advance("61s");
    expect(await chat.say("again", { from: "troll", group: "lobby" })).toEqual(["On again"]);
  });

  test.each([
    ["a member", { rateLimit: {} }, "ann"],
    ["an owner", { rateLimit: {} }, "owner"],
    ["a guest in the test kit", {}, "guest"],
  ])("%s has no limit", async (_, config, from) => {
    const chat = await startCommunity(GROUPS, { config });
    expect(await sayEach(chat, times(12, String), { from, group: "lobby" })).toEqual(times(12, (i) => `On ${i}`));
  });

  test("a limit for members leaves their commands alone", async () => {
    const chat = await startCommunity(GROUPS, { config: { rateLimit: { members: 1 } } });
    const replies = await sayEach(chat, ["one", "two", "/whoami"], { from: "ann", group: "lobby" });
    expect(replies).toEqual([
      "On one",
      expect.stringContaining("1 message a minute"),
      expect.stringContaining("test:ann"),
    ]);
  });
});

test("on Telegram an album or a batch of forwards counts once, and editing old messages is no way round", async () => {
  const config = { rateLimit: { guests: 2 }, channels: { telegram: { groups: { "-100": {} } } } };
  const bot = await startBot({ config });
  const nowSeconds = Math.floor(Date.now() / 1000);
  const how = { from: 9, chat: { id: -100, type: "supergroup" }, date: nowSeconds };
  const notices = () => bot.shown(-100).filter((text) => text.includes("a minute"));

  const forward_origin = { type: "hidden_user", date: 1, sender_user_name: "Somebody" };
  for (const text of times(3, String)) await bot.say(`@test_bot ${text}`, { ...how, forward_origin });
  for (const text of times(3, String)) await bot.say(`@test_bot ${text}`, { ...how, media_group_id: "album" });
  expect(notices()).toEqual([]);

  const { message } = bot.telegram.say(9, "an hour ago", { chat: how.chat, date: nowSeconds - 3600 });
  bot.telegram.edit(message, "@test_bot an hour ago");
  await expect.poll(notices).toHaveLength(1);
});

describe("budgets", () => {
  const SPENDS_ALL = { text: "That was all.", usage: { output: 100_000 } };
  const daily = { tokens: 100_000 };

  test("a spent budget is told once, and again on the next day that it is spent", async () => {
    const chat = await startCommunity(GROUPS, { config: { budgets: { sender: { daily } } }, now: "2030-01-01T08:00Z" });
    for (const _day of [1, 2]) {
      chat.model.script.push(SPENDS_ALL);
      const replies = await sayEach(chat, times(5, String), { from: "guest", group: "lobby" });
      expect(replies).toEqual(["That was all.", expect.stringMatching(/budget/i)]);
      await chat.advance("1d");
    }
    expect(chat.model.requests).toHaveLength(2);
  });

  test.each([
    ["people", { people: ["test:a", "test:b"] }, { from: "a" }, { from: "b", group: "garden" }],
    [
      "a role",
      { roles: ["test:staff"] },
      { from: "a", group: "lobby", roles: ["staff"] },
      { from: "b", group: "garden", roles: ["staff"] },
    ],
    [
      "a group",
      { groups: ["test:garden"] },
      { from: "a", group: "garden" },
      { from: "b", group: "garden", thread: "1" },
    ],
  ])("a pool by %s is shared by its team, and by nobody else", async (_, who, first, second) => {
    const chat = await startCommunity(GROUPS, { config: { budgets: { pools: { team: { daily, ...who } } } } });
    chat.model.script.push(SPENDS_ALL);
    await chat.say("spend", first);
    expect(await chat.say("more", second)).toEqual([expect.stringMatching(/budget/i)]);
    expect(await chat.say("mine", { from: "c", group: "lobby" })).toEqual(["On mine"]);
  });

  test("a pool's room is reserved, so two calls cannot both take it", async () => {
    const pools = { team: { daily: { tokens: 10_000 }, people: ["test:a", "test:b"] } };
    const chat = await startCommunity(GROUPS, { config: { budgets: { pools } } });
    const release = chat.hold({ text: "That was all.", usage: { input: 9_900 } });
    await chat.send("first", { from: "a" });
    await chat.untilAsked(1);
    await chat.send("second", { from: "b" });
    await chat.send("unrelated", { from: "c" });
    await expect.poll(chat.texts).toContain("On unrelated");
    release();
    await chat.settle();
    expect(chat.model.requests).toHaveLength(2);
    expect(chat.sent.find(({ to }) => to === "b").text).toMatch(/budget/i);
  });
});

describe("fairness", () => {
  test("a question passes another sender's backlog, which keeps its order and loses nothing", async () => {
    const chat = await startCommunity(GROUPS, { config: { messages: { queue: { mode: "followup" } } } });
    const release = chat.hold();
    for (const text of times(8, String)) await chat.send(text, { from: "troll", group: "lobby" });
    await chat.send("help", { from: "ann", group: "lobby" });
    release();
    await chat.settle();
    expect(chat.texts()).toEqual(["Held.", "On help", ...times(7, (i) => `On ${i + 1}`)]);
  });

  test("one topic's backlog does not fill the outbox that a paced group's topics share", async () => {
    const telegram = { pacing: true, groups: { "-100": { requireMention: false } } };
    const bot = await startBot({ config: { channels: { telegram }, messages: { queue: { mode: "followup" } } } });
    const inTopic = (id, from) => ({
      from,
      chat: { id: -100, type: "supergroup" },
      is_topic_message: true,
      message_thread_id: id,
    });
    const topics = () => bot.telegram.chat(-100).map(({ params }) => params.message_thread_id);

    for (const text of times(15, String)) await bot.send(text, inTopic(5, MEMBER));
    await bot.untilModelIsAsked(5);
    await bot.send("help", inTopic(6, OTHER_MEMBER));
    await expect.poll(topics, { timeout: 30_000 }).toContain(6);
    expect(topics().indexOf(6)).toBeLessThanOrEqual(6);
    await bot.stop({ graceMs: 0 });
  }, 60_000);
});
