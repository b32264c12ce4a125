import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { en } from "../../src/base/texts/en.js";
import { MAX_WAITING } from "../../src/chat/intake/limits.js";
import { MAX_MESSAGE_CHARS } from "../../src/core/channel/limits.js";
import { readConfigFile, readEnvFile } from "../../src/core/config/files.js";
import { startBot } from "../support/bot.js";
import { never, scratchFolder } from "../support/scratch.js";
import { BACKENDS, MEMBER, OTHER_MEMBER } from "../support/world.js";

const { tooManyWaiting, stopped, dropped, resetWaits, tooLong } = en.session;
const GROUP = { id: -100, type: "supergroup" };

/** The model never answers the flood, so all of it waits. */
async function flooded(backend, fields = {}) {
  const config = { channels: { telegram: { groups: { [GROUP.id]: { requireMention: false } } } } };
  const bot = await startBot({ backend, config });
  bot.model.respond = ({ said }) => (said.includes("flood") ? { after: never() } : { text: "answered" });
  for (let i = 0; i < MAX_WAITING + 20; i += 1) bot.telegram.say(MEMBER, `flood ${i}`, fields);
  await bot.send("last of the flood", { from: MEMBER, ...fields });
  await bot.untilModelIsAsked();
  // On a slow machine the flood outlasts the bot's patience with the model.
  return { ...bot, shown: (chatId) => bot.shown(chatId).filter((text) => text !== en.turn.retrying) };
}

describe.each(BACKENDS)("on %s", (backend) => {
  test("a flood is refused once, holds up nobody else, and leaves its sender the commands", async () => {
    const bot = await flooded(backend);
    const from = MEMBER;
    expect(await bot.say("hello", { from: OTHER_MEMBER })).toEqual(["answered"]);

    for (const text of ["/whoami", "/new and more flood", "/stop", "hello again"]) await bot.send(text, { from });
    await expect
      .poll(() => bot.shown(from))
      .toEqual([
        tooManyWaiting,
        expect.stringContaining(`telegram:${from}`),
        resetWaits,
        `${stopped} ${dropped(MAX_WAITING - 1)}`,
        en.session.reset,
        "answered",
      ]);
  });
});

test("in a group, one sender's flood takes no room from another", async () => {
  const bot = await flooded("embedded", { chat: GROUP });
  await bot.send("hello", { from: OTHER_MEMBER, chat: GROUP });
  await bot.send("/stop", { chat: GROUP });
  await expect.poll(() => bot.shown(GROUP.id)).toEqual([tooManyWaiting, `${stopped} ${dropped(MAX_WAITING)}`]);
});

test("a message that is too long is refused unread, and one at the limit reaches the model", async () => {
  const bot = await startBot();
  bot.model.script.push({ text: "read" });
  expect(await bot.say("x".repeat(MAX_MESSAGE_CHARS + 1))).toEqual([tooLong(MAX_MESSAGE_CHARS)]);
  expect(bot.model.requests).toEqual([]);
  expect(await bot.say("x".repeat(MAX_MESSAGE_CHARS))).toEqual(["read"]);
});

test("a configuration or .env file over 1 MB is refused by name", async () => {
  const comment = "#".repeat(2 ** 20);
  const folder = scratchFolder({ "fits.yaml": comment, "over.yaml": `${comment}#`, ".env": `${comment}#` });
  expect(await readConfigFile(join(folder, "fits.yaml"))).toEqual({});
  await expect(readConfigFile(join(folder, "over.yaml"))).rejects.toThrow(/over\.yaml \(it is over 1 MB\)/);
  await expect(readEnvFile(folder)).rejects.toThrow(/\.env \(it is over 1 MB\)/);
});
