// Writes test/fixtures/format-<version>/: what a bot leaves behind when it is stopped in mid-work, on each backend.
// Run it after `npx tsc` when the format version rises, with Redis 7.0 on the PATH: a later one's dump needs a later one.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { DatabaseSync } from "@photostructure/sqlite";
import { Redis } from "ioredis";
import { telegram } from "../dist/channels/telegram/index.js";
import { assembleBot, setUpBot } from "../dist/src/app/bot.js";
import { approvePairing, listRequests } from "../dist/src/state/pairing/pairing.js";
import { FORMAT_VERSION } from "../dist/src/storage/format.js";
import { Clock } from "../dist/src/testing/clock.js";
import { FakeModel } from "../dist/src/testing/fake-model.js";
import { FakeTelegram } from "../dist/src/testing/fake-telegram.js";
import { until } from "../dist/src/testing/progress.js";

const [OWNER, MEMBER, STRANGER] = [1, 2, 9];
const target = fileURLToPath(new URL(`../test/fixtures/format-${FORMAT_VERSION}`, import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "natter-fixtures-"));
const when = (condition) => until(condition, 30_000, () => `Never true: ${condition}`);

async function live(stateDir, redisUrl) {
  const [chats, model] = await Promise.all([FakeTelegram.start(), FakeModel.start()]);
  const access = { allowFrom: [MEMBER], pacing: false, streaming: { mode: "off" } };
  const models = [{ id: "smart", reasoning: true, cost: { input: 3, output: 15 } }];
  const options = {
    channels: [telegram({ botToken: chats.token, apiRoot: chats.url, ...access })],
    config: {
      models: { providers: { mock: { baseUrl: model.url, apiKey: "none", models } }, pricing: { enabled: false } },
      agents: { defaults: { model: "mock/smart", userTimezone: "UTC", heartbeat: { every: 0 } } },
      commands: { ownerAllowFrom: [`telegram:${OWNER}`] },
      queue: { redisUrl, allowNoAppendOnly: true },
      logging: { level: "silent" },
    },
    stateDir,
    env: {},
  };
  let services;
  const bot = assembleBot(setUpBot(options), options, (opened) => {
    services = opened;
  });
  await bot.start();
  const { store, registry } = services;
  const say = (from, text) => {
    const before = chats.chat(from).length;
    chats.say(from, text);
    return when(() => chats.chat(from).length > before);
  };

  await say(OWNER, "/think high");
  const input = { action: "add", prompt: "Water the plants.", at: "2099-01-01T09:00" };
  model.script.push({ calls: [{ name: "schedule", input }] }, { text: "I will remind you." });
  await say(OWNER, "Remind me of the plants.");

  await say(STRANGER, "May I?");
  const [{ code }] = await listRequests(store);
  await approvePairing(store, registry.catalog, { code, asOwner: false });
  await when(() => chats.chat(STRANGER).length === 2);

  chats.failures.push({ chatId: MEMBER, status: 429, retryAfter: 600, times: Number.POSITIVE_INFINITY });
  chats.say(MEMBER, "unsent");
  await when(() => chats.calls.some(({ refusal }) => refusal));

  model.script.push({ after: new Promise(() => {}) });
  chats.say(OWNER, "running");
  await when(() => model.script.length === 0);
  chats.say(OWNER, "waiting");
  await when(() => chats.unconfirmedCount === 0);

  await bot.stop({ graceMs: 0 });
  await Promise.all([chats.close(), model.close()]);
}

async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

// In the past, so that the fixtures are old from their first day.
new Clock().set(Date.parse("2026-01-15T12:00Z"));
mkdirSync(join(target, "state"), { recursive: true });
const port = await freePort();
// Uncompressed, so that the dump can be searched for what it must not hold.
const flags = ["--bind", "127.0.0.1", "--port", String(port), "--dir", scratch, "--rdbcompression", "no"];
const server = spawn("redis-server", flags, { stdio: "ignore" });
const redis = new Redis(port, "127.0.0.1").on("error", () => {});
try {
  await live(join(scratch, "embedded"));
  // One compact file, with the write-ahead log folded in.
  const database = new DatabaseSync(join(scratch, "embedded/natter.db"));
  database.prepare("VACUUM INTO ?").run(join(scratch, "natter.db"));
  database.close();
  copyFileSync(join(scratch, "natter.db"), join(target, "state/natter.db"));

  await redis.ping();
  await live(join(scratch, "redis"), `redis://127.0.0.1:${port}`);
  // Redis keeps its own time. What it would drop within days goes now, so that the dump is the same whenever it is opened.
  for (const key of await redis.keys("*")) if ((await redis.pttl(key)) > 0) await redis.del(key);
  await redis.save();
  copyFileSync(join(scratch, "dump.rdb"), join(target, "dump.rdb"));
} finally {
  redis.disconnect();
  server.kill("SIGKILL");
  rmSync(scratch, { recursive: true, force: true });
}
