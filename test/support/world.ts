import { join } from "node:path";
import { onTestFinished } from "vitest";
import { FakeModel } from "../../src/testing/fake-model.js";
import { FakeTelegram } from "../../src/testing/fake-telegram.js";
import { startRedis } from "./redis.js";
import { scratchFolder, writeFiles } from "./scratch.js";

export const BACKENDS = ["embedded", "redis"];

export const OWNER = 1;
export const MEMBER = 2;
export const OTHER_MEMBER = 3;
export const STRANGER = 9;

export const API_KEY = "key-for-the-fake-model";

const isObject = (value) => value?.constructor === Object;

export function merge(base, overlay) {
  if (!isObject(base) || !isObject(overlay)) return overlay;
  return {
    ...base,
    ...Object.fromEntries(Object.entries(overlay).map(([key, value]) => [key, merge(base[key], value)])),
  };
}

/** Everything around a bot: both fakes, storage, a workspace, and a configuration that points at them. */
export async function createWorld({ backend = "embedded", config = {}, files = {} } = {}) {
  const folder = scratchFolder();
  const workspace = join(folder, "workspace");
  writeFiles(workspace, files);

  const [telegram, model] = await Promise.all([FakeTelegram.start(), FakeModel.start()]);
  onTestFinished(() => Promise.all([telegram.close(), model.close()]));
  const redis = backend === "redis" ? await startRedis() : undefined;

  const models = [
    { id: "smart", reasoning: true, contextWindow: 200_000, cost: { input: 3, output: 15, cacheRead: 0.3 } },
    { id: "plain" },
    { id: "deep", reasoning: true, compat: { supportedReasoningEfforts: ["none", "low", "medium", "high", "xhigh"] } },
  ];
  const base = {
    models: { providers: { mock: { baseUrl: model.url, apiKey: API_KEY, models } }, pricing: { enabled: false } },
    agents: {
      defaults: { model: "mock/smart", workspace, userTimezone: "UTC", models: { "mock/deep": { alias: "deep" } } },
    },
    commands: { ownerAllowFrom: [`telegram:${OWNER}`] },
    rateLimit: { guests: false },
    queue: { redisUrl: redis?.url },
    gateway: { port: 0 },
    channels: {
      telegram: {
        botToken: telegram.token,
        apiRoot: telegram.url,
        dmPolicy: "allowlist",
        allowFrom: [MEMBER, OTHER_MEMBER],
        pacing: false,
        streaming: { mode: "off" },
      },
    },
  };

  return {
    folder,
    workspace,
    stateDir: join(folder, "state"),
    telegram,
    model,
    redis,
    config: merge(base, typeof config === "function" ? config({ model, telegram }) : config),
    /** The texts that a chat shows. */
    shown: (chatId = OWNER) => telegram.chat(chatId).map(({ text }) => text),
  };
}
