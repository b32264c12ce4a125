import { expect, onTestFinished } from "vitest";
import { discord } from "../../channels/discord/index.js";
import { start } from "./discord-platform.js";

export const MENU = [
  { name: "stop", descriptions: { en: "Stop.", fa: "ایست", es: "Parar." }, choices: [], takesText: false },
  { name: "new", descriptions: { en: "Begin again. ".repeat(20) }, choices: [], takesText: true },
  { name: "think", descriptions: { en: "Think." }, choices: ["low", "high"], takesText: false },
  {
    name: "model",
    descriptions: { en: "Model." },
    choices: Array.from({ length: 40 }, (_, i) => `m${i}`),
    takesText: false,
  },
];

/** The adapter alone, with the test in the place of the core. */
export async function setUpAdapter(options = {}) {
  const platform = await start();
  const channel = discord({ ...platform.settings, ...options });
  const seen = { received: [], failures: [], warnings: [], catchUps: 0 };
  const context = {
    menu: MENU,
    log: { debug() {}, warn: (text) => seen.warnings.push(text) },
    async receive(message) {
      const receipt = (await adapter.decide(message)) ?? { hasReply: false };
      seen.received.push(message);
      return receipt;
    },
    fail: (error) => seen.failures.push(error),
    catchUp: () => (seen.catchUps += 1),
  };
  onTestFinished(async () => {
    await channel.stop();
    await platform.close();
  });

  const adapter = {
    ...platform,
    channel,
    context,
    seen,
    decide: () => {},
    connect: () => channel.start(context),
    /** Resolves with what the core is handed for a message or an interaction. */
    async heard({ id }) {
      const find = () => seen.received.find((message) => message.id === id);
      await expect.poll(find).toBeDefined();
      return find();
    },
    send: (fields) =>
      channel.send({
        id: "one.0",
        conversation: { id: platform.chats.owner, kind: "direct" },
        kind: "answer",
        text: "Hello.",
        plain: false,
        signal: new AbortController().signal,
        ...fields,
      }),
  };
  return adapter;
}

export async function connectAdapter(options) {
  const adapter = await setUpAdapter(options);
  await adapter.connect();
  await expect.poll(() => adapter.fake.commands).toHaveLength(MENU.length);
  return adapter;
}
