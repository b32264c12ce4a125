// How long the first page of a list of sessions, and of a transcript, takes over the socket, with little stored and
// with much. Usage: node bench/gateway.mjs [redis URL]. With a URL, it leaves its keys there under "bench-" prefixes.
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { WebSocket } from "ws";
import { openBackend } from "../dist/src/backend/open.js";
import { GatewayClient } from "../dist/src/gateway/client.js";
import { readWhereabouts } from "../dist/src/gateway/files.js";
import { createBot } from "../dist/src/index.js";
import { enterInDirectory } from "../dist/src/sessions/directory.js";
import { touchSession } from "../dist/src/sessions/session.js";
import { appendToTranscript } from "../dist/src/sessions/transcript.js";

const SMALL = { sessions: 60, messages: 60 };
const LARGE = { sessions: 50_000, messages: 5000 };
const BATCH = 100;
const ROUNDS = 100;

const keyOf = (i) => `main:telegram:default:direct:${i}`;
const CALLS = {
  "list of sessions": ["sessions.list", {}],
  transcript: ["sessions.transcript", { key: keyOf(0) }],
  "search that finds nothing": ["sessions.list", { search: "nobody" }],
};

async function fill(store, { sessions, messages }) {
  const entry = { type: "user", text: "Some words. ".repeat(30), note: "", person: "telegram:0" };
  const changes = Array.from({ length: sessions }, (_, i) => [
    ...touchSession(keyOf(i), i + 1),
    ...enterInDirectory({ key: keyOf(i), exists: false }, `Person ${i}`, i + 1),
    ...(i < messages ? [appendToTranscript(keyOf(0), [entry], i)] : []),
  ]);
  for (let i = 0; i < sessions; i += BATCH) await store.commit({ changes: changes.slice(i, i + BATCH).flat() });
}

async function startBot(size) {
  const stateDir = mkdtempSync(join(tmpdir(), "natter-bench-"));
  const queue = { redisUrl: process.argv[2], prefix: `bench-${randomUUID()}` };
  const backend = await openBackend({ stateDir, config: { queue } }, { log: console, exclusive: false });
  await fill(backend.store, size);
  await backend.close();

  const config = { queue, gateway: { port: 0 }, logging: { level: "error" } };
  const bot = createBot({ channels: [], gateway: true, config, stateDir, env: {} });
  await bot.start();
  const client = new GatewayClient({ ...readWhereabouts(stateDir), WebSocket });
  const stop = async () => {
    client.close();
    await bot.stop();
    rmSync(stateDir, { recursive: true });
  };
  return { client, stop };
}

const bots = [await startBot(SMALL), await startBot(LARGE)];
for (const [name, [method, params]] of Object.entries(CALLS)) {
  const samples = [[], []];
  // In turns, so that noise falls on both alike.
  for (let round = 0; round < 2 * ROUNDS; round += 1) {
    const startMs = performance.now();
    await bots[round % 2].client.call(method, params);
    samples[round % 2].push(performance.now() - startMs);
  }
  const [small, large] = samples.map((times) => times.sort((a, b) => a - b)[ROUNDS / 2]);
  console.log(
    `${name}: ${small.toFixed(1)} ms small, ${large.toFixed(1)} ms large, ${(large / small).toFixed(2)} times`,
  );
}
for (const { stop } of bots) await stop();
