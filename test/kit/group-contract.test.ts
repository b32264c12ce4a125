import { discord } from "natter/discord";
import { slack } from "natter/slack";
import { telegram } from "natter/telegram";
import { channelContract, FakeTelegram } from "natter/testing";
import { describe, expect, test } from "vitest";
import { start as startDiscord } from "../channels/discord-platform.js";
import { start as startSlack } from "../channels/slack-platform.js";

/** Person 1 alone, which is all that the checks of files need. */
const directChatOn = ({ say, shown, close }) => ({
  say: (_, text) => say("owner", text),
  sendFile: (_, file) => say("owner", "", { file }),
  shown: () => shown("owner").map(({ text }) => text),
  shownFiles: () => shown("owner").flatMap(({ files = [] }) => files),
  close,
});

const HARNESSES = {
  async Telegram() {
    const fake = await FakeTelegram.start();
    const chat = { id: -5, type: "supergroup", title: "Ops", is_forum: true };
    let topics = 100;
    const say = (person, text, { mention, thread }) =>
      fake.say(person, mention ? `@test_bot ${text}` : text, {
        chat,
        ...(thread && { is_topic_message: true, message_thread_id: Number(thread) }),
      });
    const group = {
      say,
      shown: (thread) =>
        fake.chat(chat.id).flatMap(({ text, params }) => (params.message_thread_id?.toString() === thread ? text : [])),
      edit: ({ message }, text, { mention }) => fake.edit(message, mention ? `@test_bot ${text}` : text),
      openThread: (text) => String(say(2, text, { thread: ++topics }).message.message_thread_id),
    };
    return { channel: telegram({ botToken: fake.token, apiRoot: fake.url }), group, close: () => fake.close() };
  },

  async Discord() {
    const platform = await startDiscord();
    const { fake, ids, chats, settings } = platform;
    const say = (person, text, { mention, thread = chats.group }) =>
      fake.say([ids.owner, ids.member][person - 1], thread, mention ? `<@900000000000000001> ${text}` : text);
    const group = {
      say,
      shown: (thread = chats.group) => fake.shown(thread).map(({ text }) => text),
      edit: (sent, text, { mention }) => fake.edit(sent, mention ? `<@900000000000000001> ${text}` : text),
      delete: (sent) => fake.delete(sent),
      openThread(text) {
        const first = say(2, text, {});
        const thread = fake.open("thread", { id: first.id, parent_id: chats.group });
        fake.say(ids.member, thread, "", { type: 21, referenced_message: first });
        return thread;
      },
    };
    return { channel: discord(settings), group, ...directChatOn(platform) };
  },

  async Slack() {
    const platform = await startSlack();
    const { fake, ids, settings } = platform;
    async function say(person, text, { mention, thread }) {
      const { ts, delivered } = fake.say(`U${person}`, ids.group, mention ? `<@UBOT> ${text}` : text, {
        thread_ts: thread,
      });
      await delivered;
      return ts;
    }
    const group = {
      say,
      shown: (thread) =>
        fake.shown(ids.group).flatMap(({ view, record }) => (!thread || record.thread_ts === thread ? view.text : [])),
      edit: (ts, text, { mention }) => fake.edit(ids.group, ts, mention ? `<@UBOT> ${text}` : text),
      delete: (ts) => fake.delete(ids.group, ts),
      openThread: (text) => say(2, text, {}),
    };
    return { channel: slack(settings), group, ...directChatOn(platform) };
  },
};

const groupCases = (start) =>
  channelContract(start).filter(({ name }) => /^(in a group|keeps threads|passes on (edits|deletions))/.test(name));

describe.each(Object.entries(HARNESSES))("%s", (_, start) => {
  for (const { name, run } of groupCases(start)) test(name, run);
});

describe.each(["Discord", "Slack"])("files on %s", (platform) => {
  const cases = channelContract(HARNESSES[platform]).filter(({ name }) => /\bfiles?\b/.test(name));
  for (const { name, run } of cases) test(name, run);
});

test("the contract fails a channel that passes on only mentions", async () => {
  const cases = groupCases(async () => {
    const { channel, ...rest } = await HARNESSES.Telegram();
    const onlyMentions = (receive) => (message) => message.addressed && receive(message);
    const start = (context) => channel.start({ ...context, receive: onlyMentions(context.receive) });
    return { ...rest, channel: { ...channel, start } };
  });
  await expect(cases[0].run()).rejects.toThrow("An unaddressed message was not passed on.");
  await expect(cases[1].run()).rejects.toThrow("An edit was not passed on.");
  await expect(cases[3].run()).rejects.toThrow("The thread did not reach the model.");
});
