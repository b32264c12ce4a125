import { expect, test } from "vitest";
import { discord } from "../../channels/discord/index.js";
import { BOT } from "../../src/testing/discord-chats.js";
import { startBot } from "../support/bot.js";
import { latch } from "../support/scratch.js";
import { connectAdapter, MENU, setUpAdapter } from "./discord-support.js";

const CALLBACK = "POST /interactions/:id/:id/callback";
const textsIn = (fake, chatId) => fake.shown(chatId).map(({ text }) => text);

test("the bot's own menu is accepted, and a slash command is confirmed, refused or run", async () => {
  const { fake, ids, chats, settings, refusals } = await setUpAdapter();
  const channel = discord({ ...settings, allowFrom: [ids.member], groups: { [chats.group]: {} }, pacing: false });
  const bot = await startBot({ channels: [channel] });
  await expect.poll(() => fake.commands.map(({ name }) => name)).toContain("think");

  const thread = fake.open("thread", { parent_id: chats.group });
  const think = fake.command(ids.member, thread, "think", "high");
  await expect
    .poll(() => fake.shown(thread))
    .toMatchObject([{ text: "Thinking level set to high.", interactionId: think.id }]);
  fake.say(ids.member, thread, `<@${BOT.id}> go on`);
  await expect.poll(() => textsIn(fake, thread)).toHaveLength(2);
  expect(bot.lastRequest().body.reasoning_effort).toBe("high");

  const refused = fake.command(ids.guest, chats.group, "think", "low");
  await expect.poll(() => refused.whispers).toEqual(["You are not allowed to use that here."]);
  expect([fake.shown(chats.group), refusals()]).toEqual([[], []]);
  await bot.stop();
});

test("registers commands only when they have changed", async () => {
  const { fake, channel, context, connect, seen } = await connectAdapter();
  const count = (method) =>
    fake.http.calls.filter(({ route }) => route === `${method} /applications/:id/commands`).length;
  expect(fake.commands[0].description_localizations).toEqual({ "es-ES": "Parar.", "es-419": "Parar." });

  await channel.stop();
  await connect();
  await expect.poll(() => count("GET")).toBe(2);
  // One more round trip, by the end of which a needless change would have been sent.
  await channel.showTyping({ id: fake.open("direct") });
  await channel.stop();
  context.menu = MENU.map((item) => (item.name === "think" ? { ...item, choices: ["off"] } : item));
  await connect();
  await expect.poll(() => fake.commands[2].options[0].choices).toEqual([{ name: "off", value: "off" }]);
  expect([count("PUT"), seen.warnings]).toEqual([2, []]);
});

test("suggests from a list of choices that is too long to register", async () => {
  const { fake, ids, chats, seen } = await connectAdapter();
  const [all, some] = ["", "M39"].map((typed) => fake.command(ids.owner, chats.owner, "model", typed, true));
  await expect.poll(() => [all.suggestions.length, some.suggestions]).toEqual([25, ["m39"]]);
  expect(seen.received).toEqual([]);
});

test("a command with no reply of its own is acknowledged, and leaves nothing behind", async () => {
  const { fake, ids, chats, heard } = await connectAdapter();
  const command = fake.command(ids.owner, chats.owner, "new", "hello there");
  expect(await heard(command)).toMatchObject({ text: "/new hello there", native: true, sender: { language: "en-US" } });
  await expect.poll(() => [command.response, command.isLoading]).toEqual([5, false]);
  expect(fake.shown(chats.owner)).toEqual([]);
});

test("when storing is slow, each interaction is deferred in time and still ends as it should", async () => {
  const adapter = await connectAdapter();
  const { fake, ids, chats, send, heard, refusals } = adapter;
  await send({ text: "Choose.", buttons: [{ label: "low", command: "/think low" }] });
  const stored = latch();
  adapter.decide = async ({ sender }) => {
    await stored;
    return sender.id === ids.guest ? { hasReply: false, refusal: "No." } : { hasReply: true };
  };

  const command = fake.command(ids.owner, chats.owner, "think", "high");
  const press = fake.press(ids.owner, fake.shown(chats.owner)[0], "low");
  const refused = fake.command(ids.guest, chats.group, "stop");
  await expect.poll(() => [command.response, press.response, refused.response]).toEqual([5, 6, 5]);
  stored.open();

  await heard(press);
  await send({ id: "a", text: "High.", causeId: command.id });
  await send({ id: "b", text: "Low.", causeId: press.id });
  expect(fake.shown(chats.owner).map(({ text, interactionId }) => [text, interactionId])).toEqual([
    ["Choose.", undefined],
    ["High.", command.id],
    ["Low.", undefined],
  ]);
  await expect.poll(() => refused.whispers).toEqual(["No."]);
  expect([refused.isLoading, fake.shown(chats.group), refusals()]).toEqual([false, [], []]);
});

test("a confirmation shows once if Discord's answer to it is lost, and as a message if it comes too late", async () => {
  const adapter = await connectAdapter();
  const { fake, ids, chats, send, heard } = adapter;
  adapter.decide = () => ({ hasReply: true });

  const first = await heard(fake.command(ids.owner, chats.owner, "stop"));
  fake.http.failures.push({ route: CALLBACK, status: "lost" });
  await expect(send({ text: "First.", causeId: first.id })).rejects.toMatchObject({ retryable: true });
  await send({ text: "First.", causeId: first.id });

  const second = await heard(fake.command(ids.owner, chats.owner, "stop"));
  fake.http.failures.push({ route: CALLBACK, status: 404, code: 10062, times: 2 });
  await send({ id: "b", text: "Second.", causeId: second.id });
  expect(textsIn(fake, chats.owner)).toEqual(["First.", "Second."]);
});
