import { createBot } from "natter";
import { expect, onTestFinished } from "vitest";
import { telegram } from "../../channels/telegram/index.js";
import { createWorld, merge, OWNER } from "./world.js";

/** A whole bot in this process, on the real Telegram adapter and the real model SDK. */
export async function startBot({ backend, config, files, ...extras } = {}) {
  const world = await createWorld({ backend, config, files });
  const receipts = new Map();
  const logs = [];
  let bot;

  // Keeps each message's receipt, so that a test can wait for exactly as long as the bot is busy.
  const watched = (channel) => ({
    ...channel,
    start: (context) =>
      channel.start({
        ...context,
        async receive(message) {
          const receipt = await context.receive(message);
          receipts.set(message.id, receipt);
          return receipt;
        },
      }),
  });

  async function start(changes = {}) {
    const { channels, ...settings } = merge(world.config, changes);
    const logTo = { write: (line) => logs.push(JSON.parse(line)) };
    const all = [watched(telegram(channels.telegram)), ...(extras.channels ?? [])];
    bot = createBot({
      ...extras,
      config: settings,
      channels: all,
      stateDir: world.stateDir,
      env: extras.env ?? {},
      logTo,
    });
    await bot.start();
  }

  /** Resolves once the message is accepted, without waiting for its answer. */
  async function send(text, { from = OWNER, ...fields } = {}) {
    const id = String(world.telegram.say(from, text, fields).message.message_id);
    await expect.poll(() => receipts.has(id)).toBe(true);
    return receipts.get(id);
  }

  /** Resolves with all that the bot sent to that chat in return. */
  async function say(text, options = {}) {
    const chatId = options.chat?.id ?? options.from ?? OWNER;
    const before = world.shown(chatId).length;
    await (await send(text, options)).settled();
    return world.shown(chatId).slice(before);
  }

  onTestFinished(() => bot?.stop());
  await start();

  return {
    ...world,
    logs,
    send,
    say,
    stop: (options) => bot.stop(options),
    lastRequest: () => world.model.requests.at(-1),
    untilModelIsAsked: (times = 1) => expect.poll(() => world.model.requests.length).toBeGreaterThanOrEqual(times),
    async restart(changes) {
      await bot.stop();
      await start(changes);
    },
  };
}
