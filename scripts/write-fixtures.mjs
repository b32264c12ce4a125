// Writes test/fixtures/<version>/: what a release leaves when it is killed in the middle of every kind of turn, as a state
// folder, a Redis dump and a backup. It uses only what each release has in common, so it can drive an earlier one.
//
//   node scripts/write-fixtures.mjs [folder of a built release]
//
// Have Redis 7.0 on the PATH: a later one's dump needs a later one.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { DatabaseSync } from "@photostructure/sqlite";
import { Redis } from "ioredis";
import sharp from "sharp";
import { WebSocket } from "ws";
import { z } from "zod";

const root = fileURLToPath(new URL("..", import.meta.url));
const release = resolve(process.argv[2] ?? root);
const manifest = JSON.parse(readFileSync(join(release, "package.json"), "utf8"));
const load = (path) => import(pathToFileURL(join(release, path)));
const { createBot, defineTool } = await load(manifest.exports["."]);
const { telegram } = await load(manifest.exports["./telegram"]);
const { GatewayClient } = await load(manifest.exports["./client"]);
const { Clock } = await load("dist/src/testing/clock.js");
const { FakeModel } = await load("dist/src/testing/fake-model.js");
const { FakeTelegram } = await load("dist/src/testing/fake-telegram.js");
const { until } = await load("dist/src/testing/progress.js");

const [OWNER, MEMBER, JOB_MAKER, SECOND_OWNER, UNREACHABLE] = [1, 2, 3, 4, 5];
const TOKEN = "not-a-real-token-for-the-gateway";
const target = join(root, "test/fixtures", manifest.version);
const scratch = mkdtempSync(join(tmpdir(), "natter-fixtures-"));
const when = (condition) => until(condition, 30_000, () => `Never true: ${condition}`);

const refund = defineTool({
  name: "refund",
  description: "Refund an order.",
  input: z.object({ orderId: z.string() }),
  needsApproval: () => true,
  run: ({ orderId }) => `Refunded ${orderId}.`,
});

/** Sets a bot to work, and calls `capture` while all of that work is under way. */
async function inMidTurn(stateDir, redisUrl, capture) {
  const [chats, model] = await Promise.all([FakeTelegram.start(), FakeModel.start()]);
  const access = { allowFrom: [MEMBER, JOB_MAKER, UNREACHABLE], pacing: false, streaming: { mode: "off" } };
  const models = [{ id: "smart", reasoning: true, input: ["text", "image"], cost: { input: 3, output: 15 } }];
  const heartbeat = { every: "4s", prompt: "running heartbeat", target: "telegram", to: String(SECOND_OWNER) };
  const bot = createBot({
    channels: [telegram({ botToken: chats.token, apiRoot: chats.url, ...access })],
    tools: [refund],
    config: {
      models: { providers: { mock: { baseUrl: model.url, apiKey: "none", models } }, pricing: { enabled: false } },
      agents: { defaults: { model: "mock/smart", userTimezone: "UTC", maxConcurrent: 8, heartbeat } },
      budgets: { agent: { daily: { usd: 100 } } },
      commands: { ownerAllowFrom: [`telegram:${OWNER}`, `telegram:${SECOND_OWNER}`] },
      gateway: { port: 0, auth: { token: TOKEN } },
      queue: { redisUrl },
      logging: { level: "silent" },
    },
    gateway: true,
    stateDir,
    env: {},
  });

  const calls = {
    "Refund order 7.": { name: "refund", input: { orderId: "7" } },
    "Remind me.": { name: "schedule", input: { action: "add", prompt: "running job", at: "1s" } },
  };
  model.respond = ({ said, body }) => {
    if (said.includes("running")) return { after: new Promise(() => {}) };
    return calls[said] && body.messages.at(-1).role === "user" ? { calls: [calls[said]] } : { text: `echo: ${said}` };
  };
  const isRunning = (kind) => when(() => model.requests.some(({ said }) => said.includes(`running ${kind}`)));
  const say = (from, text) => {
    const before = chats.chat(from).length;
    chats.say(from, text);
    return when(() => chats.chat(from).length > before);
  };

  await bot.start();
  await say(SECOND_OWNER, "Hello.");
  await say(JOB_MAKER, "Remind me.");
  await say(OWNER, "Refund order 7.");
  await say(OWNER, "behind the approval");

  chats.failures.push({ chatId: UNREACHABLE, status: 429, retryAfter: 120, times: Number.POSITIVE_INFINITY });
  chats.say(UNREACHABLE, "unsent");
  await when(() => chats.calls.some(({ refusal }) => refusal));

  chats.say(MEMBER, "running chat");
  await isRunning("chat");
  chats.say(MEMBER, "waiting");
  await when(() => chats.unconfirmedCount === 0);

  await when(() => bot.link);
  const client = new GatewayClient({ url: new URL(bot.link).origin, token: TOKEN, WebSocket });
  const image = await sharp({ create: { width: 2, height: 2, channels: 3, background: "red" } })
    .png()
    .toBuffer();
  const attachments = [{ name: "red.png", mediaType: "image/png", data: image.toString("base64") }];
  await client.call("chat.send", { message: "Look.", attachments, idempotencyKey: "first" });
  await client.call("chat.wait", {});
  await client.call("chat.send", { message: "running web chat", idempotencyKey: "second" });
  client.call("agent.run", { sessionId: "nightly", message: "running script" }).catch(() => {});
  for (const kind of ["web chat", "script", "job", "heartbeat"]) await isRunning(kind);

  await capture();
  client.close();
  await bot.stop({ graceMs: 0 });
  await Promise.all([chats.close(), model.close()]);
}

async function captureStateFolder(stateDir) {
  cpSync(join(stateDir, "attachments"), join(target, "state/attachments"), { recursive: true });
  // One compact file, with the write-ahead log folded in.
  const database = new DatabaseSync(join(stateDir, "natter.db"), { readOnly: true });
  database.prepare("VACUUM INTO ?").run(join(target, "state/natter.db"));
  database.close();

  const config = join(scratch, "natter.json5");
  writeFileSync(config, "{}");
  const command = ["backup", join(target, "backup.gz"), "--config", config, "--state-dir", stateDir];
  await promisify(execFile)(process.execPath, [join(release, "dist/src/cli/main.js"), ...command], { env: {} });
}

async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

// This fails if the release has fixtures already, as those are never rewritten.
mkdirSync(target);
// In the past, so that the fixtures are old from their first day.
new Clock().set(Date.parse("2026-01-15T12:00Z"));
const port = await freePort();
// Uncompressed, so that the dump can be searched for what it must not hold.
const flags = ["--bind", "127.0.0.1", "--port", String(port), "--dir", scratch, "--rdbcompression", "no"];
flags.push("--appendonly", "yes", "--save", "", "--enable-debug-command", "local");
const server = spawn("redis-server", flags, { stdio: "ignore" });
const redis = new Redis(port, "127.0.0.1").on("error", () => {});
try {
  await inMidTurn(join(scratch, "embedded"), undefined, () => captureStateFolder(join(scratch, "embedded")));

  await redis.ping();
  await inMidTurn(join(scratch, "redis"), `redis://127.0.0.1:${port}`, () => redis.save());
  await redis.call("DEBUG", "RELOAD", "NOSAVE");
  // Redis keeps its own time. What it would drop within days goes now, so that the dump is the same whenever it is opened.
  for (const key of await redis.keys("*")) if ((await redis.pttl(key)) > 0) await redis.del(key);
  await redis.save();
  copyFileSync(join(scratch, "dump.rdb"), join(target, "dump.rdb"));
} finally {
  redis.disconnect();
  server.kill("SIGKILL");
  rmSync(scratch, { recursive: true, force: true });
}
