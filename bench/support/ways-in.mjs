import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { text as readAll } from "node:stream/consumers";
import { WebSocket } from "ws";
import { createBot } from "../../dist/src/index.js";
import { httpRequest, readBody } from "../../dist/src/plugin-sdk.js";
import { GatewayClient } from "../../dist/src/server/api/client.js";
import { FakeWhatsApp } from "../../test/chat-sdk/fakes/whatsapp.mjs";
import { benchChannel } from "./channel.mjs";
import { makeHome, runNatter, startServer } from "./natter.mjs";
import { PLATFORMS } from "./platforms.mjs";
import { Screens } from "./screens.mjs";

const onPlatform = (id) => async (setup, people) => {
  const screens = new Screens();
  const { fake, settings, idOf, say } = await PLATFORMS[id](screens.show);
  const owners = people.map((person) => `${id}:${idOf(person)}`);
  const home = makeHome({ ...setup, channels: { [id]: settings }, owners });
  const server = await startServer(home);
  return { home, ask: screens.asking(say), stop: () => server.stop().then(() => fake.close()) };
};

async function startGateway(setup) {
  const home = makeHome(setup);
  const server = await startServer(home);
  const client = new GatewayClient({ url: server.url, token: server.token, WebSocket });
  const stop = () => {
    client.close();
    return server.stop();
  };
  return { home, client, stop };
}

/**
 * Each starts a bot of its own, in which the people are owners, and reaches it as a user would.
 * With `oneChat`, everybody shares a chat. A `processPerTurn` reads no directives, and has a quicker `fill` for turns
 * that are not timed.
 */
export const WAYS_IN = {
  Telegram: onPlatform("telegram"),
  Discord: onPlatform("discord"),
  Slack: onPlatform("slack"),

  async WhatsApp(setup, people) {
    const [screens, fake] = [new Screens(), await FakeWhatsApp.start()];
    fake.show = ({ chat, text }, accepted) => {
      screens.show(chat, text);
      return [200, accepted];
    };
    const owners = people.map((person) => `whatsapp:${fake.idOf(person)}`);
    const home = makeHome({ ...setup, channels: { whatsapp: { ...fake.settings, pacing: false } }, owners });
    const server = await startServer(home);
    const url = new URL("/webhooks/whatsapp/default", server.url.replace(/^ws/, "http"));
    // The fake's own time counts too, so it does without `fetch`, as the others do.
    async function say(person, text) {
      const json = fake.event(person, text);
      await readBody(await httpRequest(url, { headers: fake.signed(json).headers, json }));
    }
    const ask = (person, ...rest) => screens.asking((_, text) => say(person, text))(fake.idOf(person), ...rest);
    return { home, ask, stop: () => server.stop().then(() => fake.close()) };
  },

  async "Web socket"(setup, people) {
    const { client, ...gateway } = await startGateway(setup);
    const screens = new Screens();
    client.on("chat.message", ({ chat, message: { kind, text, markdown, footer } }) => {
      if (kind !== "user") screens.show(chat, [text, markdown, footer].join("\n"));
    });
    for (const person of people) await client.follow(String(person));
    const say = (person, message) =>
      client.call("chat.send", { chat: String(person), message, idempotencyKey: randomUUID() });
    return { ...gateway, ask: screens.asking(say) };
  },

  async "natter chat"(setup) {
    const home = makeHome(setup);
    const { child, ended } = runNatter(home, ["chat"]);
    const screens = new Screens();
    createInterface({ input: child.stdout }).on("line", (line) => screens.show("terminal", line));
    const ask = screens.asking((_, text) => child.stdin.write(`${text.replace(/[\r\n]/g, " ")}\n`));
    return {
      home,
      oneChat: true,
      ask: (_, text, ending) => ask("terminal", text, ending),
      stop: () => child.stdin.end() && ended,
    };
  },

  async "natter agent"(setup) {
    const { client, home, stop } = await startGateway(setup);
    let sessionId = randomUUID();
    async function ask(_, message) {
      const run = runNatter(home, ["agent", "--session-id", sessionId, `--message=${message}`]);
      const [printed] = await Promise.all([readAll(run.child.stdout), run.ended]);
      return printed + run.log;
    }
    const fill = async (_, message) => (await client.call("agent.run", { sessionId, message })).text;
    const startOver = () => {
      sessionId = randomUUID();
    };
    return { home, ask, fill, startOver, stop, processPerTurn: true };
  },

  async Library(setup, people) {
    const screens = new Screens();
    const { channel, say } = benchChannel({ pacing: false }, ({ conversation, text }) => {
      screens.show(conversation.id, text);
    });
    const home = makeHome({ ...setup, owners: people.map((person) => `bench:${person}`) });
    const bot = createBot({ channels: [channel], config: home.config, stateDir: home.stateDir, env: {} });
    await bot.start();
    return { home, ask: screens.asking((person, text) => say(String(person), text)), stop: bot.stop };
  },
};
