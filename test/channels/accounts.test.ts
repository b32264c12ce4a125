import { createBot } from "natter";
import { expect, test } from "vitest";
import { discord } from "../../channels/discord/index.js";
import { telegram, telegramType } from "../../channels/telegram/index.js";
import { configuredChannels } from "../../src/app/config/channels.js";
import { BOT } from "../../src/testing/discord-chats.js";
import { setUpAdapter } from "./discord-support.js";

const webhookUrl = "http://127.0.0.1:1/hook";
const create = (options) => () => createBot({ channels: [telegram({ botToken: "1:a" })], env: {}, ...options });

test("a named Telegram account inherits neither the webhook nor its secret", () => {
  const written = {
    botToken: "1:a",
    webhookUrl,
    webhookSecret: "s".repeat(16),
    accounts: { two: { botToken: "2:b" } },
  };
  expect(configuredChannels({ telegram: written }, [telegramType], {}).channels).toMatchObject([
    { accountId: "two", webhookUrl: undefined, secrets: ["2:b"] },
    { accountId: "default", webhookUrl },
  ]);
});

test("two accounts on one webhook are refused", () => {
  const channels = [
    telegram({ botToken: "1:a", webhookUrl }),
    telegram({ botToken: "2:b", webhookUrl, accountId: "two" }),
  ];
  expect(create({ channels })).toThrow('has the same webhookUrl as the account "default"');
});

test("createBot checks the names of channels, and knows the built-in ones", () => {
  const ownedBy = (...ownerAllowFrom) => create({ config: { commands: { ownerAllowFrom } } });
  expect(ownedBy("telegarm:1")).toThrow('there is no channel "telegarm"');
  expect(ownedBy("web:owner", "cli:local")).not.toThrow();
});

test("a worker without the channels is refused", () => {
  const config = { queue: { redisUrl: "redis://127.0.0.1:1" } };
  expect(create({ channels: undefined })).toThrow("must be a list");
  expect(create({ config, role: "worker", channels: [] })).toThrow("a worker needs the same ones");
});

test("Discord's check names the bot, or the bad token, and opens no socket", async () => {
  const { channel, settings, fake } = await setUpAdapter();
  const { signal } = new AbortController();
  expect(await channel.check(signal)).toBe(`@${BOT.username}`);
  await expect(discord({ ...settings, token: `${settings.token}x` }).check(signal)).rejects.toThrow(
    "refused the bot token",
  );
  expect(fake.http.calls.map(({ route }) => route)).not.toContain("GET /gateway/bot");
});
