import { createBot } from "natter";
import { scriptedModel, testBot } from "natter/testing";
import { onTestFinished } from "vitest";
import { telegram } from "../../channels/telegram/index.js";

export const TOKEN = "the-token-of-the-hook";

export const hook = (fields) => ({ token: TOKEN, to: "test:owner", ...fields });

export function posting(body, headers, url = "http://localhost/hooks/alerts") {
  return new Request(url, { method: "POST", body, headers: { authorization: `Bearer ${TOKEN}`, ...headers } });
}

/** A test bot whose model says "Noted." unless it is given steps. */
export async function startChat({ steps = [], ...options } = {}) {
  const model = scriptedModel(() => ({ text: "Noted." }));
  model.script.push(...steps);
  const chat = await testBot({ model, ...options });
  onTestFinished(chat.stop);
  return {
    ...chat,
    model,
    /** All the messages of the model's latest request. */
    seen: () =>
      model.requests
        .at(-1)
        .messages.map(({ text }) => text)
        .join("\n"),
    async shown() {
      await chat.settle();
      return chat.sent.map(({ text }) => text);
    },
  };
}

/** A bot on a world's configuration and data, which has not been started. */
export function botIn(world, options) {
  const { channels, ...config } = world.config;
  const logTo = { write() {} };
  const shared = { config, channels: [telegram(channels.telegram)], stateDir: world.stateDir, env: {}, logTo };
  const bot = createBot({ ...shared, ...options });
  onTestFinished(() => bot.stop());
  return bot;
}
