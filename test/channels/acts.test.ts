import { definePlugin, defineTool } from "natter";
import { scriptedModel, testBot } from "natter/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { discord } from "../../channels/discord/index.js";
import { slack } from "../../channels/slack/index.js";
import { telegram } from "../../channels/telegram/index.js";
import { BOT } from "../../src/testing/discord-chats.js";
import { picture } from "../sending/support.js";
import { start as startDiscord } from "./discord-platform.js";
import { start as startSlack } from "./slack-platform.js";
import { start as startTelegram } from "./telegram-platform.js";

const OPEN = { dmPolicy: "open", groupPolicy: "open", allowFrom: ["*"], pacing: false, streaming: { mode: "off" } };
const GROUP = { id: -100, type: "supergroup" };
const PATIENTLY = { timeout: 20_000, interval: 10 };

const work = defineTool({ name: "work", description: "Works.", input: z.object({}), run: () => "Done." });
const noSecrets = definePlugin({
  name: "no-secrets",
  setup: (api) => api.onMessage(({ text }) => (text.includes("password") ? { reply: "Not here." } : undefined)),
});

/** A bot on a platform's stand-in. */
async function connect(create, start, { config, ...settings } = {}) {
  const platform = await start();
  const channel = create({ ...platform.settings, ...OPEN, ...settings });
  const model = scriptedModel(() => ({ text: "Yes." }), { input: ["text", "image"] });
  const done = [];
  const watched = (context) => ({
    ...context,
    receive: (message) => context.receive(message).finally(() => done.push(message.text)),
    forget: (deletion) => context.forget(deletion).finally(() => done.push("deleted")),
  });
  const channels = [{ ...channel, start: (context) => channel.start(watched(context)) }];
  const bot = await testBot({ model, config, channels, plugins: [noSecrets], tools: [work] });
  const releases = [];
  onTestFinished(async () => {
    for (const release of releases) release();
    await bot.stop();
    await platform.close();
  });

  return {
    ...platform,
    bot,
    model,
    /** Runs `act`, and waits until intake has dealt with a message that holds `text`. */
    async taken(text, act) {
      const before = done.length;
      const result = await act();
      await expect.poll(() => done.slice(before).some((each) => each.includes(text)), PATIENTLY).toBe(true);
      return result;
    },
    /** Holds the model's next answer back. Returns what lets it go. */
    hold() {
      model.script.push({ text: "Held.", after: new Promise((resolve) => releases.push(resolve)) });
      return releases.at(-1);
    },
    asked: (count) => expect.poll(() => model.requests.length, PATIENTLY).toBe(count),
    lastView: () => JSON.stringify(model.requests.at(-1).messages),
  };
}

const PLATFORMS = {
  async Telegram(settings) {
    const chat = await connect(telegram, startTelegram, settings);
    const { fake, taken } = chat;
    const written = (text, { mention } = {}) => (mention ? `@test_bot ${text}` : text);
    return {
      ...chat,
      post: (text, how = {}) =>
        taken(text, () => fake.say(how.other ? 2 : 1, written(text, how), how.inGroup ? { chat: GROUP } : {}).message),
      edit: (sent, text, how) => taken(text, () => fake.edit(sent, written(text, how))),
      idOf: (sent) => sent.message_id,
      repliedTo: () => fake.chat(GROUP.id).map(({ params }) => params.reply_parameters?.message_id),
    };
  },
  async Discord(settings) {
    const chat = await connect(discord, startDiscord, settings);
    const { fake, taken, ids, chats } = chat;
    const written = (text, { mention } = {}) => (mention ? `<@${BOT.id}> ${text}` : text);
    return {
      ...chat,
      post: (text, how = {}) =>
        taken(text, () =>
          fake.say(
            how.other ? ids.member : ids.owner,
            how.inGroup ? chats.group : chats.owner,
            written(text, how),
            how.reply,
          ),
        ),
      edit: (sent, text, how) => taken(text, () => fake.edit(sent, written(text, how))),
      delete: (...sent) => taken("deleted", () => fake.delete(...sent)),
      idOf: ({ id }) => id,
      repliedTo: () => fake.shown(chats.group).map(({ body }) => body.message_reference?.message_id),
    };
  },
  async Slack(settings) {
    const chat = await connect(slack, startSlack, settings);
    const { fake } = chat;
    const written = (text, { mention } = {}) => (mention ? `<@UBOT> ${text}` : text);
    return {
      ...chat,
      async post(text, how = {}) {
        const channel = how.inGroup ? "CGROUP" : "DUANN";
        const { ts, delivered } = fake.say(how.other ? "UBOB" : "UANN", channel, written(text, how), how.fields);
        await delivered;
        return { channel, ts };
      },
      edit: ({ channel, ts }, text, how) => fake.edit(channel, ts, written(text, how)),
      delete: ({ channel, ts }) => fake.delete(channel, ts),
      idOf: ({ ts }) => ts,
      repliedTo: () => fake.shown("CGROUP").map(({ record }) => record.thread_ts),
    };
  },
};

describe.each(Object.entries(PLATFORMS))("%s", (name, start) => {
  test("an edit replaces a waiting message in its place, is screened, and starts no turn later", async () => {
    const { post, edit, hold, asked, bot, model, lastView, shown } = await start();
    const release = hold();
    const first = await post("first");
    await asked(1);
    const [second, third] = [await post("scond"), await post("third")];
    await post("fourth");
    await edit(first, "first, too late");
    await edit(second, "secnd");
    await edit(second, `second ${name === "Slack" ? "!" : "/"}think high`);
    await edit(third, "my password");
    await bot.restart();
    release();
    await bot.settle();
    await edit(second, "second, too late");
    await bot.settle();

    const said = model.requests.slice(-3).map(({ messages }) => messages.at(-1).text.split("\n").at(-1));
    expect(said).toEqual(["first", "second", "fourth"]);
    expect(model.requests.at(-2).messages.at(-1).text).toContain("thinking high");
    expect(lastView()).not.toMatch(/scond|secnd|third|password|too late/);
    if (name !== "Slack") expect(shown("owner").map(({ text }) => text)).toContain("Not here.");
  });

  test("an answer is a reply to its question only if other messages came between", async () => {
    const { post, hold, asked, bot, idOf, repliedTo } = await start({ groups: { "*": { requireMention: false } } });
    await post("alone", { inGroup: true });
    await bot.settle();
    const release = hold();
    const one = await post("one", { inGroup: true });
    await asked(2);
    const two = await post("two", { inGroup: true, other: true });
    release();
    await bot.settle();
    expect(repliedTo()).toEqual([undefined, idOf(one), idOf(two)]);
  });

  test("the next question is told of an edit to a message that an earlier one was given, once", async () => {
    const { post, edit, bot, lastView } = await start({ groups: { "*": { requireMention: true } } });
    const root = name === "Slack" && (await post("a thread", { inGroup: true }));
    const here = { inGroup: true, fields: { thread_ts: root.ts } };
    const ask = async (text) => {
      await post(text, { ...here, mention: true });
      await bot.settle();
    };
    const aside = await post("at three", { ...here, other: true });
    await ask("when?");
    await edit(aside, "at four");
    await ask("sure?");
    await ask("really?");
    expect(lastView().match(/at three|at four|edited|sure\?/g)).toEqual(["at three", "edited", "at four", "sure?"]);
  });

  test.skipIf(name === "Telegram")("a deleted message gets no turn, or leaves the model's view", async () => {
    const chat = await start();
    const { post, hold, asked, bot, model, lastView } = chat;
    const release = hold();
    const answered = await post("plums");
    await asked(1);
    await chat.delete(await post("pears"));
    release();
    await bot.settle();
    await chat.delete(answered);
    await post("and now?");
    await bot.settle();
    expect(model.requests).toHaveLength(2);
    expect(lastView()).not.toMatch(/plums|pears/);
  });

  test.skipIf(name === "Telegram")("so does one that came with somebody else's question", async () => {
    const chat = await start();
    const { post, bot, lastView } = chat;
    const aside = await post("plums", { inGroup: true, other: true });
    await post("pears", { inGroup: true, other: true });
    const { ts: thread_ts } = await post("what?", { inGroup: true, mention: true });
    await bot.settle();
    expect(lastView()).toContain("plums");
    await chat.delete(aside);
    await post("and now?", { inGroup: true, mention: true, fields: { thread_ts } });
    await bot.settle();
    expect(lastView().match(/plums|pears|and now/g)).toEqual(["pears", "and now"]);
  });
});

describe("Telegram", () => {
  const date = Math.floor(Date.now() / 1000);
  const forward_origin = { type: "hidden_user", sender_user_name: "Zed", date: 1 };

  test.each([0, 2])("a long paste is one turn, with the mention in part %i", async (mentioned) => {
    const { fake, bot, model, taken, asked, repliedTo } = await PLATFORMS.Telegram();
    const parts = ["a".repeat(4080), "b".repeat(4080), "the end"].map((text, i) =>
      i === mentioned ? `${text} @test_bot` : text,
    );
    await taken("the end", () => parts.map((text) => fake.say(1, text, { chat: GROUP, date })));
    await bot.settle();
    expect(repliedTo()).toEqual([undefined]);
    const { text } = model.requests.at(-1).messages.at(-1);
    expect(text).toMatch(/\na{4080}( @test_bot)?\n\nb{4080}\n\nthe end/);
    expect(text).not.toContain("Said here earlier");

    const calls = model.requests.length;
    fake.say(1, "/retry@test_bot", { chat: GROUP, date: date + 5 });
    await asked(calls + 1);
    expect(model.requests.at(-1).messages.at(-1).text).toMatch(/\n\nb{4080}\n\nthe end/);
  });

  test("a guest's long paste is not taken for a flood", async () => {
    const { fake, bot, taken, lastView, shown } = await PLATFORMS.Telegram({
      config: { rateLimit: { guests: 3, members: 3 } },
    });
    const parts = [..."abcde"].map((letter) => letter.repeat(4080));
    await taken("the end", () => [...parts, "the end"].map((text) => fake.say(1, text, { date })));
    await bot.settle();
    expect(shown("owner").map(({ text }) => text)).toEqual(["Yes."]);
    expect(lastView()).toContain("the end");
  });

  test("a comment that is only the mention brings its forward", async () => {
    const { fake, bot, hold, asked, lastView, shown } = await PLATFORMS.Telegram();
    hold();
    fake.say(1, "@test_bot", { chat: GROUP, date });
    await asked(1);
    fake.say(1, "cats can fly", { chat: GROUP, date, forward_origin });
    await asked(2);
    await bot.settle();
    expect(lastView()).toContain("cats can fly");
    expect(shown("group").map(({ text }) => text)).toEqual(["Yes."]);
  });

  test("a forward restarts the turn of its comment, and shares its mention", async () => {
    const { fake, bot, hold, asked, lastView, shown } = await PLATFORMS.Telegram();
    hold();
    fake.say(1, "@test_bot is this true?", { chat: GROUP, date });
    await asked(1);
    fake.say(1, "cats can fly", { chat: GROUP, date: date + 1, forward_origin });
    await asked(2);
    await bot.settle();
    expect(lastView().match(/is this true|Forwarded|cats can fly/g)).toEqual([
      "is this true",
      "Forwarded",
      "cats can fly",
    ]);
    expect(shown("group").map(({ text }) => text)).toEqual(["Yes."]);
  });

  test.each([
    ["comes later than that", 2, []],
    ["comes after a tool has run", 0, [{ call: "work" }]],
  ])("a forward that %s gets its own turn", async (_, seconds, steps) => {
    const { fake, bot, model, hold, asked, taken, shown } = await PLATFORMS.Telegram();
    model.script.push(...steps);
    const release = hold();
    fake.say(1, "is this true?", { date });
    await asked(steps.length + 1);
    await taken("cats", () => fake.say(1, "cats can fly", { date: date + seconds, forward_origin }));
    release();
    await bot.settle();
    expect(shown("owner").map(({ text }) => text)).toEqual(["Held.", "Yes."]);
  });

  test("another person's forward or edit changes nothing of a message", async () => {
    const { fake, bot, post, edit, hold, asked, taken, model, lastView } = await PLATFORMS.Telegram();
    const release = hold();
    await post("first", { inGroup: true, mention: true });
    await asked(1);
    const waiting = await post("second", { inGroup: true, mention: true });
    await taken("cats", () => fake.say(2, "cats can fly", { chat: GROUP, date: waiting.date, forward_origin }));
    await edit({ ...waiting, from: { id: 2, first_name: "Two" } }, "swapped", { mention: true });
    release();
    await bot.settle();
    expect(model.requests).toHaveLength(2);
    expect(lastView()).not.toContain("swapped");
  });

  test("each channel post is a conversation, in which all is sent as a reply, also after a restart", async () => {
    const { fake, bot, taken, lastView, repliedTo } = await PLATFORMS.Telegram();
    const channel = { id: -200, type: "channel", title: "News" };
    const origin = { type: "channel", chat: channel, message_id: 1, date };
    const copied = { chat: GROUP, sender_chat: channel, is_automatic_forward: true, forward_origin: origin };
    const [plums, pears] = ["plums", "pears"].map((text) => fake.say(777000, text, copied).message);
    async function comment(text, root, reply_to_message = root) {
      const fields = { chat: GROUP, message_thread_id: root.message_id, reply_to_message };
      const { message } = await taken(text, () => fake.say(1, `@test_bot ${text}`, fields));
      await bot.settle();
      return message;
    }

    const first = await comment("ripe?", plums);
    const remark = fake.say(2, "so hard", {
      chat: GROUP,
      message_thread_id: pears.message_id,
      reply_to_message: pears,
    });
    await comment("green?", pears, remark.message);
    expect(lastView()).toMatch(/News.*pears.*so hard.*green/);
    expect(lastView()).not.toMatch(/plums|ripe/);
    await bot.restart();
    await comment("sure?", plums, first);
    expect(lastView()).toMatch(/plums.*Yes.*sure/);
    await comment("no post here", fake.say(2, "a plain message", { chat: GROUP }).message);
    expect(lastView()).not.toMatch(/plums|pears/);
    expect(repliedTo()).toEqual([plums.message_id, pears.message_id, plums.message_id, undefined]);
    expect(fake.messages.filter(({ params }) => "message_thread_id" in params)).toEqual([]);
  });
});

test("on Discord, the comment behind a forward restarts its turn", async () => {
  const { fake, ids, chats, bot, taken, lastView, shown, hold, asked } = await PLATFORMS.Discord();
  const copy = { content: "cats can fly", timestamp: "2026-01-01T00:00:00Z", attachments: [], embeds: [] };
  hold();
  fake.say(ids.owner, chats.owner, "", { message_snapshots: [{ message: copy }] });
  const id = fake.chats.newId();
  await asked(1);
  await taken("true", () => fake.say(ids.owner, chats.owner, "is this true?", { id }));
  await bot.settle();
  expect(lastView().match(/cats can fly|is this true/g)).toEqual(["cats can fly", "is this true"]);
  expect(shown("owner").map(({ text }) => text)).toEqual(["Yes."]);
});

describe("Discord", () => {
  test("a directive in the comment behind a forward holds, also for a retry", async () => {
    const { fake, ids, chats, bot, taken, post, lastView, hold, asked } = await PLATFORMS.Discord();
    const copy = { content: "cats can fly", timestamp: "2026-01-01T00:00:00Z", attachments: [], embeds: [] };
    hold();
    fake.say(ids.owner, chats.owner, "", { message_snapshots: [{ message: copy }] });
    const id = fake.chats.newId();
    await asked(1);
    await taken("true", () => fake.say(ids.owner, chats.owner, "is this true? /think high", { id }));
    await bot.settle();
    expect(lastView()).toContain("thinking high");
    await post("/retry");
    await asked(3);
    expect(lastView()).toContain("thinking high");
  });

  test("a deleted message leaves the reply that quoted it", async () => {
    const chat = await PLATFORMS.Discord();
    const { post, bot, lastView } = chat;
    const aside = await post("plums\nand prunes", { inGroup: true, other: true });
    await post("what?", { inGroup: true, mention: true, reply: { type: 19, referenced_message: aside } });
    await bot.settle();
    await chat.delete(aside);
    await post("and now?", { inGroup: true, mention: true });
    await bot.settle();
    expect(lastView().match(/plums|prunes|deleted|what\?|and now/g)).toEqual(["deleted", "what?", "and now"]);
  });

  test("a deleted message takes its files from the reply that had them opened, also for a retry", async () => {
    const chat = await PLATFORMS.Discord();
    const { fake, ids, chats, post, bot, lastView } = chat;
    const attachments = [fake.upload({ name: "list.txt", mediaType: "text/plain", bytes: Buffer.from("plums") })];
    const aside = await chat.taken("", () => fake.say(ids.member, chats.group, "", { attachments }));
    await post("what?", { inGroup: true, mention: true, reply: { type: 19, referenced_message: aside } });
    await bot.settle();
    expect(lastView()).toContain("plums");
    await chat.delete(aside);
    for (const text of ["/retry", "and now?"]) {
      await post(text, { inGroup: true, mention: true });
      await bot.settle();
      expect(lastView()).toMatch(/thinking .*This chat.*message that was deleted.*what\?/);
      expect(lastView()).not.toMatch(/plums|list/);
    }
  });

  test("a forward goes with its original, if that is in the same chat", async () => {
    const chat = await PLATFORMS.Discord();
    const { fake, ids, chats, post, bot, lastView } = chat;
    const original = await post("plums");
    const message_reference = { type: 1, channel_id: chats.owner, message_id: original.id };
    const message_snapshots = [{ message: { content: "plums", attachments: [], embeds: [] } }];
    await chat.taken("plums", () => fake.say(ids.owner, chats.owner, "", { message_reference, message_snapshots }));
    await bot.settle();
    expect(lastView()).toContain("Forwarded");
    await chat.delete(original);
    await post("and now?");
    await bot.settle();
    expect(lastView()).not.toContain("plums");
  });

  test("a deleted message does not come back with a retry, once the deletion is behind a summary", async () => {
    const chat = await PLATFORMS.Discord({ dmPolicy: "allowlist", allowFrom: ["100000000000000001"] });
    const { post, bot, lastView } = chat;
    const ask = async (text) => {
      await post(text, { inGroup: true, mention: true });
      await bot.settle();
    };
    await ask("a long story ".repeat(100).trim());
    const aside = await post("plums", { inGroup: true, other: true });
    await ask("what?");
    await chat.delete(aside);
    for (const text of ["/retry", "/compact", "and now?"]) await ask(text);
    expect(lastView()).toMatch(/Summary of the conversation.*what\?/);
    expect(lastView()).not.toContain("plums");
  });
});

describe("Slack", () => {
  test("a direct message through an app is answered, even if Slack will not say who its sender is", async () => {
    const { fake, bot, model } = await PLATFORMS.Slack();
    fake.failures.push({ method: "users.info", error: "internal_error" });
    await fake.say("UANN", "DUANN", "hello", { bot_id: "BAPP", app_id: "AAPP" }).delivered;
    await bot.settle();
    expect(model.requests).toHaveLength(1);
  });

  test("a mention through an app is answered once Slack says who sent it, and holds nobody up meanwhile", async () => {
    const { fake, bot, model, post, lastView } = await PLATFORMS.Slack();
    const outage = { method: "users.info", error: "internal_error", times: Number.POSITIVE_INFINITY };
    fake.failures.push(outage);
    const { delivered } = fake.say("UANN", "CGROUP", "<@UBOT> hello", { bot_id: "BAPP", app_id: "AAPP" });
    await post("me first", { inGroup: true, mention: true, other: true });
    await bot.settle();
    expect(lastView()).not.toContain("hello");

    outage.times = 0;
    await delivered;
    await bot.settle();
    expect(model.requests).toHaveLength(2);
    expect(lastView()).toMatch(/from .*slack:UANN.*hello/);
    expect(fake.calls.filter(({ method }) => method === "apps.connections.open")).toHaveLength(1);
  });

  test.each(["", "meaning?"])("a share with the words %j loses its text and files with the original", async (words) => {
    const chat = await PLATFORMS.Slack();
    const { fake, post, bot, lastView } = chat;
    const original = await post("plums");
    const files = [fake.upload("list.txt", "text/plain", Buffer.from("prunes"))];
    const share = { is_share: true, channel_id: original.channel, ts: original.ts, text: "plums", files };
    await post(words, { fields: { attachments: [share] } });
    await bot.settle();
    expect(lastView()).toContain("prunes");
    await chat.delete(original);
    await post("and now?");
    await bot.settle();
    expect(lastView().match(/plums|prunes|meaning\?|and now/g)).toEqual([words, "and now"].filter(Boolean));
  });

  test("the picture that a thread hangs from leaves with its message", async () => {
    const chat = await PLATFORMS.Slack();
    const { fake, post, bot, model } = chat;
    const images = () => model.requests.at(-1).messages.flatMap(({ images = [] }) => images);
    const files = [fake.upload("a.png", "image/png", await picture())];
    const first = await post("look", { inGroup: true, other: true, fields: { subtype: "file_share", files } });
    const inThread = { inGroup: true, mention: true, fields: { thread_ts: first.ts } };
    await post("what is it?", inThread);
    await bot.settle();
    expect(images()).toHaveLength(1);
    await chat.delete(first);
    await post("and now?", inThread);
    await bot.settle();
    expect(images()).toEqual([]);
  });

  test("correcting a three-day-old mention starts no turn", async () => {
    const { fake, edit, bot, model } = await PLATFORMS.Slack();
    const ts = (Date.now() / 1000 - 3 * 86_400).toFixed(6);
    fake.chats.add("CGROUP", { ts, user: "UANN", text: "<@UBOT> helo" });
    await edit({ channel: "CGROUP", ts }, "hello", { mention: true });
    await bot.settle();
    expect(model.requests).toEqual([]);
  });

  test("a person who posts through an app is that person, and an app's user or Slack itself is nobody", async () => {
    const { fake, bot, model, lastView } = await PLATFORMS.Slack();
    const viaApp = { bot_id: "BAPP", app_id: "AAPP", bot_profile: { name: "Relay" } };
    await fake.say("USLACK", "DUANN", "a notice").delivered;
    await fake.say("USLACK", "CGROUP", "<@UBOT> a notice").delivered;
    await fake.say("UOTHERBOT", "CGROUP", "<@UBOT> beep", viaApp).delivered;
    await fake.say("UANN", "CGROUP", "<@UBOT> hello", viaApp).delivered;
    await bot.settle();
    expect(model.requests).toHaveLength(1);
    expect(lastView()).toMatch(/from ..ann.. \(slack:UANN\)/);
    expect(lastView()).not.toContain("a notice");
  });
});
