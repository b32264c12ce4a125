import { dirname } from "node:path";
import { createTelegramAdapter } from "@chat-adapter/telegram";
import { ConsoleLogger } from "chat";
import { chatSdk } from "natter/chat-sdk";
import { github } from "natter/github";
import { googlechat } from "natter/googlechat";
import { teams } from "natter/teams";
import { scriptedModel, testBot } from "natter/testing";
import { whatsapp } from "natter/whatsapp";
import { onTestFinished } from "vitest";
import { FakeGitHub } from "./fakes/github.mjs";
import { FakeGoogleChat } from "./fakes/googlechat.mjs";
import { FakeTeams } from "./fakes/teams.mjs";
import { FakeBotApi } from "./fakes/telegram.mjs";
import { answerVendorHostsAt } from "./fakes/vendor-hosts.mjs";
import { FakeWhatsApp } from "./fakes/whatsapp.mjs";

/** An adapter that has no code of its own in Natter. */
function bridgedTelegram({ botToken, apiUrl, mode, secretToken, ...settings }) {
  const adapter = createTelegramAdapter({ botToken, apiUrl, mode, secretToken, logger: new ConsoleLogger("silent") });
  return chatSdk(adapter, { maxLength: 2000, canEdit: true, files: { maxBytes: 50 << 20 }, ...settings });
}

export const PLATFORMS = {
  whatsapp: { Fake: FakeWhatsApp, create: whatsapp },
  teams: { Fake: FakeTeams, create: teams },
  googlechat: { Fake: FakeGoogleChat, create: googlechat },
  github: { Fake: FakeGitHub, create: github },
  telegram: { Fake: FakeBotApi, create: bridgedTelegram },
};

/** Those that come with Natter. */
export const IDS = ["whatsapp", "teams", "googlechat", "github"];

export async function startFake(id) {
  const fake = await PLATFORMS[id].Fake.start();
  onTestFinished(answerVendorHostsAt(fake.port));
  onTestFinished(() => fake.close());
  return fake;
}

/** Has a child process reach the fake as this one does. */
export const vendorEnv = ({ port }) => ({
  VENDOR_PORT: String(port),
  NODE_OPTIONS: `--import ${new URL("fakes/vendor-hosts.mjs", import.meta.url)}`,
});

/** The bot's messages to a person. GitHub has no direct chats, so there each person has an issue of their own. */
export const shownTo = (fake, person) =>
  fake instanceof FakeGitHub ? fake.in(fake.group, String(person)) : fake.in(fake.idOf(person));

/** An echo on GitHub repeats the mention that each question needs there, which is left out here. */
export const textsOf = (messages) => messages.map(({ text }) => text.replace(/^echo: @\u2060help-desk/, "echo:"));

/** Lets a fake reach a channel's webhook with no port. `change` may replace parts of the channel's context. */
export function reachableBy(fake, channel, change = (_context) => ({})) {
  const start = (context) =>
    channel.start({
      ...context,
      ...change(context),
      async serveWebhook(handle) {
        fake.webhook = (init, query = "") =>
          handle(new Request(`http://localhost/${query}`, init)).catch(() => new Response(null, { status: 503 }));
        return "the test's own address";
      },
    });
  return { ...channel, start };
}

/** A bot that is open to all, whose owner is person 1, and whose model echoes. */
export async function startBot(id, { settings = {}, config = {}, change, ...options } = {}) {
  const fake = await startFake(id);
  const open = { ...(id !== "github" && { dmPolicy: "open" }), groupPolicy: "open", pacing: false };
  const channel = PLATFORMS[id].create({ ...fake.settings, ...open, ...settings });
  const model = scriptedModel(({ messages }) => ({ text: `echo: ${messages.at(-1).text.split("\n").at(-1)}` }));
  const bot = await testBot({
    model,
    channels: [reachableBy(fake, channel, change)],
    config: { commands: { ownerAllowFrom: [`${id}:${fake.idOf(1)}`] }, ...config },
    ...options,
  });
  onTestFinished(() => bot.stop());

  /** Resolves with the messages that the bot adds in return. */
  async function ask(person, text, how) {
    const before = new Set(fake.messages.map(({ id }) => id));
    await fake.say(person, text, how);
    await bot.settle();
    return fake.messages.filter(({ id }) => !before.has(id));
  }
  const logged = (level) => bot.logs.filter((line) => line.level === level).map(({ msg }) => msg);
  return { fake, bot, model, ask, logged, lastRequest: () => JSON.stringify(model.requests.at(-1).messages) };
}

/** Where a test bot keeps its data, for `storeOf` and `backUp`. */
export const dataOf = ({ workspace }) => ({ stateDir: dirname(workspace), folder: workspace, config: {} });
