import { expect, test } from "vitest";
import { discord } from "../../channels/discord/index.js";
import { VIEW_CHANNEL } from "../../src/testing/discord-chats.js";
import { startGateway } from "../gateway/support.js";
import { setUpAdapter } from "./discord-support.js";

const WITH_THREADS = "70677981924352";
const ASKED = { inGroup: true, mention: true };

async function startDiscord(prepare = () => {}, { group = {}, ...options } = {}) {
  const platform = await setUpAdapter();
  const { fake, ids, settings, shown } = platform;
  prepare(fake);
  const access = { allowFrom: [ids.owner], groups: { [ids.group]: group }, pacing: false, streaming: { mode: "off" } };
  const bot = await startGateway({ channels: [discord({ ...settings, ...access, ...options })] });
  await expect.poll(() => fake.commands.length, { timeout: 20_000 }).toBeGreaterThan(0);
  return { ...platform, bot, texts: (where) => shown(where).map(({ text }) => text) };
}

test("without Message Content Intent it says so, answers mentions and direct messages, and pays for no blank", async () => {
  const { bot, say, texts } = await startDiscord((fake) => (fake.gateway.approvedIntents = 0), {
    group: { requireMention: false },
  });
  say("owner", "hidden", { inGroup: true });
  say("owner", "seen", ASKED);
  say("owner", "direct");
  await expect
    .poll(() => [texts("group"), texts("owner")])
    .toEqual([[expect.stringContaining("seen")], ["echo: direct"]]);
  expect(bot.model.requests).toHaveLength(2);
  expect(JSON.stringify(bot.logs)).toContain("Message Content Intent is off");
});

test("a command calls no model where the answer could not be posted", async () => {
  const { bot, fake, ids, texts } = await startDiscord();
  const granted = fake.permissions;
  fake.permissions = VIEW_CHANNEL;
  const refused = fake.command(ids.owner, ids.group, "new", "hello");
  await expect.poll(() => refused.whispers).toEqual([expect.stringContaining("cannot answer here")]);
  expect(bot.model.requests).toEqual([]);

  fake.permissions = granted;
  fake.command(ids.owner, ids.group, "new", "hello");
  await expect.poll(() => texts("group")).toContainEqual(expect.stringContaining("echo:"));
});

test("each question gets a thread that is named after it, and a command gets none", async () => {
  const { fake, ids, say, texts } = await startDiscord((fake) => (fake.permissions = WITH_THREADS), {
    threadPerQuestion: true,
  });
  const command = say("owner", "/status", ASKED);
  const { id } = say("owner", "Why is it slow?", ASKED);
  await expect.poll(() => fake.shown(id)).toHaveLength(1);
  fake.say(ids.owner, id, "And now?");
  await expect.poll(() => fake.shown(id)).toHaveLength(2);
  expect(fake.chats.get(id)).toMatchObject({ name: "Why is it slow?", parent_id: ids.group });
  expect([fake.chats.byId.has(command.id), texts("group").length]).toEqual([false, 1]);
});

test("where it may make no thread it answers in the channel, and a thumb there is feedback", async () => {
  const { bot, fake, ids, say, shown } = await startDiscord(undefined, { threadPerQuestion: true });
  const web = await bot.join();
  const total = async () => (await web.call("feedback.report", {})).total;
  say("owner", "Why?", ASKED);
  await expect.poll(() => shown("group")).toHaveLength(1);
  say("owner", "/status", ASKED);
  await expect.poll(() => shown("group")).toHaveLength(2);

  const [{ sent }] = shown("group");
  fake.react(ids.guest, sent, "👍🏽");
  await expect.poll(total).toEqual({ up: 1, down: 0 });
  fake.react(ids.guest, sent, "👍🏽", "REMOVE");
  await expect.poll(total).toEqual({ up: 0, down: 0 });
});
