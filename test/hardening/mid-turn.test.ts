import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { createBot, defineTool } from "natter";
import { GatewayClient } from "natter/client";
import { telegram } from "natter/telegram";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { z } from "zod";
import { setUpBot } from "../../src/app/bot.js";
import { restoreBackup } from "../../src/cli/transfer/restore.js";
import { tracesOf } from "../people/support.js";
import { shiftStoreClock } from "../support/clocks.js";
import { startRedis } from "../support/redis.js";
import { scratchFolder } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

// Written by scripts/write-fixtures.mjs, with the release itself. If these tests fail, an upgrade loses people's work.
const FIXTURES = fileURLToPath(new URL("../fixtures/0.2.0", import.meta.url));
const [OWNER, MEMBER, JOB_MAKER, SECOND_OWNER, UNREACHABLE] = [1, 2, 3, 4, 5];
const TOKEN = "a-token-for-the-gateway-of-this-test";
const log = { debug() {}, info() {}, warn() {}, error() {} };

const refund = defineTool({
  name: "refund",
  description: "Refund an order.",
  input: z.object({ orderId: z.string() }),
  needsApproval: () => true,
  run: ({ orderId }) => `Refunded ${orderId}.`,
});

async function startOn(source, backend) {
  const dump = { "dump.rdb": readFileSync(join(FIXTURES, "dump.rdb")) };
  const dir = scratchFolder(source === "backup" ? {} : dump);
  const redis = backend === "redis" ? await startRedis(["--dir", dir], ["redis-server", "--save", ""]) : undefined;
  const world = await createWorld({
    config: {
      queue: { redisUrl: redis?.url, allowNoAppendOnly: true },
      agents: { defaults: { heartbeat: { every: "1h" } } },
      budgets: { agent: { daily: { tokens: 10_000_000 } } },
      commands: { ownerAllowFrom: [`telegram:${OWNER}`, `telegram:${SECOND_OWNER}`] },
      gateway: { auth: { token: TOKEN } },
      channels: { telegram: { allowFrom: [MEMBER, JOB_MAKER, UNREACHABLE] } },
    },
  });
  const { channels, ...config } = world.config;
  config.models.providers.mock.models[0].input = ["text", "image"];
  const { stateDir } = world;
  const options = { config, channels: [telegram(channels.telegram)], tools: [refund], stateDir, env: {} };

  shiftStoreClock(Date.parse("2026-01-15T12:05Z") - Date.now());
  const files = redis ? "attachments" : "";
  if (source === "backup") await restoreBackup({ setup: setUpBot(options), log }, join(FIXTURES, "backup.gz"), {});
  else cpSync(join(FIXTURES, "state", files), join(stateDir, files), { recursive: true });

  const bot = createBot({ ...options, gateway: true, logTo: { write() {} } });
  onTestFinished(() => bot.stop());
  await bot.start();
  const client = new GatewayClient({ url: new URL(bot.link).origin, token: TOKEN, WebSocket });
  onTestFinished(() => client.close());
  return { ...world, client };
}

const SOURCES = [
  ["state folder", "embedded"],
  ["dump", "redis"],
  ["backup", "embedded"],
  ["backup", "redis"],
];

test.each(SOURCES)("every turn in a %s of 0.2.0 ends as it would have, on %s", async (source, backend) => {
  const { shown, telegram, model, client } = await startOn(source, backend);
  const eventually = (read) => expect.poll(read, { timeout: 20_000 });
  const requestFor = (text) => model.requests.find(({ said }) => said.includes(text)).body;

  await eventually(() => shown(UNREACHABLE)).toEqual(["echo: unsent"]);
  await eventually(() => shown(MEMBER)).toEqual(["echo: running chat", "echo: waiting"]);
  await eventually(() => shown(JOB_MAKER)).toEqual([expect.stringContaining("running job")]);
  await eventually(() => shown(SECOND_OWNER)).toEqual([expect.stringContaining("running heartbeat")]);

  await client.call("chat.wait", {});
  const { messages } = await client.call("chat.history", {});
  expect(messages.map(({ seq, text, markdown }) => [seq, text ?? markdown])).toEqual([
    [1, "Look."],
    [2, expect.stringContaining("Look.")],
    [3, "running web chat"],
    [4, "echo: running web chat"],
  ]);
  expect(JSON.stringify(requestFor("running web chat").messages)).toContain("data:image/png;base64,");

  // Whoever waited for the script's run is gone, so its answer is only in the history of the next one.
  const report = await client.call("agent.run", { sessionId: "nightly", message: "next script" });
  expect(report).toMatchObject({ ok: true, text: "echo: next script" });
  expect(requestFor("next script").messages.at(-2)).toMatchObject({ content: "echo: running script" });

  expect(shown(OWNER)).toEqual([]);
  telegram.say(OWNER, "/approve");
  await eventually(() => shown(OWNER).slice(-2)).toEqual(["echo: Refund order 7.", "echo: behind the approval"]);
  expect(requestFor("behind the approval").messages).toContainEqual(
    expect.objectContaining({ role: "tool", content: "Refunded 7." }),
  );

  // The job and the heartbeat keep their causes. Each was cut off once, and then answered.
  const { rows } = await client.call("usage.cost", { by: ["cause"], days: 1 });
  const callsFor = (cause) => rows.find((row) => row.cause === cause).calls;
  expect([callsFor("job"), callsFor("heartbeat")]).toEqual([2, 2]);
});

test.each(SOURCES)("the people in a %s of 0.2.0 are listed, and can be erased, on %s", async (source, backend) => {
  const world = await startOn(source, backend);
  const { client, stateDir } = world;
  const ids = [OWNER, MEMBER, JOB_MAKER, UNREACHABLE].map((id) => `telegram:${id}`);
  const { people } = await client.call("people.list", {});
  expect(people.map(({ person }) => person)).toEqual(expect.arrayContaining([...ids, "web:owner"]));

  const words = { [ids[0]]: "Refund order", [ids[1]]: "running chat", [ids[2]]: "running job", "web:owner": "Look." };
  for (const [person, word] of Object.entries(words)) {
    expect(await tracesOf(word, world)).not.toEqual([]);
    await client.call("people.erase", { person });
    expect(await tracesOf(word, world)).toEqual([]);
  }
  expect(readdirSync(join(stateDir, "attachments"))).toEqual([]);
  expect(await tracesOf("running script", world)).not.toEqual([]);
  const { rows } = await client.call("usage.cost", { by: ["sender"], days: 1 });
  expect(rows.filter(({ sender }) => sender in words)).toEqual([]);
});

test.each(["state/natter.db", "dump.rdb", "backup.gz"])("%s holds no path, address or token", (name) => {
  const bytes = readFileSync(join(FIXTURES, name));
  const text = (name.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString("latin1");
  expect(text).toContain("running heartbeat");
  expect(text).not.toMatch(/natter-fixtures-|\/(tmp|home|Users)\/|127\.0\.0\.1|not-a-real-token/);
});
