import { expect, test } from "vitest";
import { discord } from "../../channels/discord/index.js";
import { BOT, HIDDEN, SERVER_ID } from "../../src/testing/discord-chats.js";
import { startBot } from "../support/bot.js";
import { spawnIn } from "../support/cli.js";
import { latch } from "../support/scratch.js";
import { setUpAdapter } from "./discord-support.js";

const HISTORY = "GET /channels/:id/messages";
const OPEN_CHAT = "POST /users/@me/channels";
const calling = (text) => `<@${BOT.id}> ${text}`;

/** A whole bot. `prepare` acts before its first start, and `searched` says how many searches have come to their end. */
async function startOnDiscord(settings, prepare = () => {}) {
  const platform = await setUpAdapter();
  const { fake, ids } = platform;
  const channel = discord({ ...platform.settings, pacing: false, streaming: { mode: "off" }, ...settings(platform) });
  let searches = 0;
  async function* findConversations(query) {
    yield* channel.findConversations(query);
    searches += 1;
  }

  prepare(platform);
  const bot = await startBot({
    channels: [{ ...channel, findConversations }],
    config: { commands: { ownerAllowFrom: [`discord:${ids.owner}`] } },
  });
  bot.model.respond = ({ said }) => ({ text: `echo: ${said.split(" ").at(-1)}` });

  return {
    ...platform,
    bot,
    searched: (times) => expect.poll(() => searches).toBe(times),
    texts: (chatId) => fake.shown(chatId).map(({ text }) => text),
    callsTo: (route) => fake.http.calls.filter((call) => call.route === route),
  };
}

test("answers a first contact made while it was down: in a channel, a thread, a forum post and a direct chat", async () => {
  const { fake, ids, chats, bot, texts, searched, refusals } = await startOnDiscord(({ ids }) => ({
    allowFrom: [ids.member],
    groups: { [SERVER_ID]: {} },
  }));
  await bot.stop();

  const thread = fake.open("thread", { parent_id: chats.group });
  const post = fake.open("thread", { parent_id: fake.open("forum"), name: "Why is it slow?" });
  const [owner, member] = [ids.owner, ids.member].map((id) => fake.directChatWith(id));
  fake.say(ids.guest, chats.group, calling("channel"));
  fake.say(ids.guest, thread, "chatter");
  fake.say(ids.guest, thread, calling("thread"));
  fake.say(ids.guest, thread, "more");
  fake.say(ids.guest, post, calling("post"), { id: post });
  fake.say(ids.owner, owner, "owner");
  fake.say(ids.member, member, "member");
  fake.say(ids.guest, fake.open("text", HIDDEN), calling("hidden"));

  await bot.restart();
  await expect
    .poll(() => [chats.group, thread, post, owner, member].map(texts))
    .toEqual([["echo: channel"], ["echo: thread", "echo: more"], ["echo: post"], ["echo: owner"], ["echo: member"]]);
  expect(JSON.stringify(bot.model.requests)).toContain("Why is it slow?");
  await searched(1);
  expect(refusals()).toEqual([]);
  await bot.stop();
});

test("finds someone who was paired while it was down, and asks no more about them once they have chatted", async () => {
  const { fake, ids, bot, texts, searched, callsTo } = await startOnDiscord(() => ({}));
  const chat = fake.directChatWith(ids.guest);
  fake.say(ids.guest, chat, "before");
  await expect.poll(() => texts(chat)).toHaveLength(1);
  await bot.stop();
  await spawnIn(bot, ["pairing", "approve", /[A-Z\d]{8}/.exec(texts(chat)[0])[0]]).ended;
  fake.say(ids.guest, chat, "after");

  await bot.restart();
  await expect.poll(() => texts(chat).slice(2)).toEqual(["echo: after"]);
  await searched(1);
  await bot.restart();
  await searched(2);
  expect(callsTo(OPEN_CHAT).map(({ body }) => body.recipient_id)).toEqual([ids.owner, ids.guest, ids.owner]);
  await bot.stop();
});

test("reads no channel that is closed, quiet or already heard, and nothing from before its first start", async () => {
  const { fake, ids, chats, bot, searched, callsTo } = await startOnDiscord(
    ({ fake, chats }) => ({ groups: { [chats.group]: {}, [fake.open("text", { name: "old" })]: {} } }),
    ({ fake, ids }) => {
      const old = [...fake.chats.byId.values()].find(({ name }) => name === "old");
      fake.say(ids.owner, old.id, calling("old"), { id: fake.chats.newId(Date.now() - 60_000) });
    },
  );
  fake.say(ids.guest, chats.group, "chatter");
  await expect.poll(() => fake.commands).not.toEqual([]);
  // A chat's messages are taken in order, so this shows that the one before has been.
  const refused = fake.command(ids.guest, chats.group, "stop");
  await expect.poll(() => refused.whispers).toHaveLength(1);
  await bot.stop();
  fake.say(ids.owner, fake.open("text"), calling("closed"));

  await bot.restart();
  await searched(1);
  expect([callsTo(HISTORY), bot.model.requests]).toEqual([[], []]);
  await bot.stop();
});

test("where no mention is needed, answers nothing from before it was added, or first called in a channel", async () => {
  const { fake, ids, chats, bot, texts } = await startOnDiscord(() => ({
    groups: { [SERVER_ID]: { requireMention: false } },
  }));
  await bot.stop();
  const thread = fake.open("thread", { parent_id: chats.group });
  const at = (laterMs) => ({ id: fake.chats.newId(Date.now() + laterMs) });
  fake.say(ids.guest, thread, "early");
  fake.joinedAt = new Date(Date.now() + 10_000).toISOString();
  fake.say(ids.guest, thread, "late", at(20_000));
  for (const text of ["chatter", calling("one"), "two"]) fake.say(ids.guest, chats.group, text, at(20_000));

  await bot.restart();
  await expect.poll(() => [thread, chats.group].map(texts)).toEqual([["echo: late"], ["echo: one", "echo: two"]]);
  await bot.stop();
});

test("a new message that comes before the search does not hide the one that was missed", async () => {
  const { fake, ids, chats, bot, texts } = await startOnDiscord(() => ({ dmPolicy: "open" }));
  await bot.stop();
  fake.say(ids.guest, chats.guest, "missed");
  const held = latch();
  fake.http.beforeCall = ({ route }) => route === OPEN_CHAT && held;

  await bot.restart();
  fake.say(ids.guest, chats.guest, "new");
  await expect.poll(() => texts(chats.guest).sort()).toEqual(["echo: missed", "echo: new"]);
  held.open();
  await bot.stop();
});

test("a first direct message that the search cannot find is answered when the person writes again", async () => {
  const { fake, ids, chats, bot, texts, searched } = await startOnDiscord(() => ({ dmPolicy: "open" }));
  await bot.stop();
  fake.say(ids.guest, chats.guest, "missed");
  await bot.restart();
  await searched(1);

  fake.say(ids.guest, chats.guest, "new");
  await expect.poll(() => texts(chats.guest).sort()).toEqual(["echo: missed", "echo: new"]);
  await bot.stop();
});

test("finds a thread that began between two sessions", async () => {
  const { fake, ids, chats, bot, texts } = await startOnDiscord(() => ({ groups: { [SERVER_ID]: {} } }));
  fake.gateway.invalidate();
  const thread = fake.open("thread", { parent_id: chats.group });
  fake.say(ids.guest, thread, calling("unheard"));
  await expect.poll(() => texts(thread)).toEqual(["echo: unheard"]);
  await bot.stop();
});

test("on several shards, hears each, and catches up on one that lost its session", async () => {
  const { fake, ids, chats, bot, texts } = await startOnDiscord(
    () => ({ groups: { [SERVER_ID]: {} } }),
    ({ fake: { gateway } }) => {
      while (gateway.serverShard === 0) gateway.shards += 1;
      gateway.sessionLimit.max_concurrency = gateway.shards;
    },
  );
  const { gateway } = fake;
  expect(gateway.identifies).toHaveLength(gateway.shards);
  fake.say(ids.guest, chats.group, calling("heard"));
  await expect.poll(() => texts(chats.group)).toEqual(["echo: heard"]);

  gateway.invalidate(gateway.serverShard);
  const thread = fake.open("thread", { parent_id: chats.group });
  fake.say(ids.guest, chats.group, calling("missed"));
  fake.say(ids.guest, thread, calling("first"));
  fake.say(ids.owner, chats.owner, "direct");
  await expect
    .poll(() => [chats.group, thread, chats.owner].map(texts))
    .toEqual([["echo: heard", "echo: missed"], ["echo: first"], ["echo: direct"]]);
  expect(gateway.identifies).toHaveLength(gateway.shards + 1);

  await bot.stop();
  await expect.poll(() => gateway.openSockets).toBe(0);
});
