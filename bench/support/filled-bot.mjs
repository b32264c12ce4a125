import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openBackend } from "../../dist/src/backend/open.js";
import { readWhereabouts } from "../../dist/src/gateway/files.js";
import { createBot } from "../../dist/src/index.js";
import { addToChatLog } from "../../dist/src/outbox/chat-log.js";
import { enterInDirectory } from "../../dist/src/sessions/directory.js";
import { touchSession } from "../../dist/src/sessions/session.js";
import { appendToTranscript } from "../../dist/src/sessions/transcript.js";

export const SIZES = [
  { sessions: 60, messages: 60 },
  { sessions: 50_000, messages: 5000 },
];
const BATCH = 100;

export const keyOf = (i) => `main:telegram:default:direct:${i}`;

async function fill(store, { sessions, messages }) {
  const entry = { type: "user", text: "Some words. ".repeat(30), note: "", person: "telegram:0" };
  const said = { kind: "user", id: "said", atMs: 1, text: entry.text };
  const ownersChat = { conversation: { id: "owner:main" } };
  const changes = Array.from({ length: sessions }, (_, i) => [
    ...touchSession(keyOf(i), i + 1),
    ...enterInDirectory({ key: keyOf(i), exists: false }, `Person ${i}`, i + 1),
    ...(i < messages ? [appendToTranscript(keyOf(0), [entry], i), addToChatLog(ownersChat, [said])] : []),
  ]);
  for (let i = 0; i < sessions; i += BATCH) await store.commit({ changes: changes.slice(i, i + BATCH).flat() });
}

export async function startFilledBot(size, redisUrl) {
  const stateDir = mkdtempSync(join(tmpdir(), "natter-bench-"));
  const queue = { redisUrl, prefix: `bench-${randomUUID()}` };
  const backend = await openBackend({ stateDir, config: { queue } }, { log: console, exclusive: false });
  await fill(backend.store, size);
  await backend.close();

  const config = { queue, gateway: { port: 0 }, logging: { level: "error" } };
  const bot = createBot({ channels: [], gateway: true, config, stateDir, env: {} });
  await bot.start();
  const stop = async () => {
    await bot.stop();
    rmSync(stateDir, { recursive: true });
  };
  return { ...readWhereabouts(stateDir), stop };
}

/** Times `work(0)` and `work(1)`, for the two sizes, in turns, so that noise falls on both alike. */
export async function compareSizes(name, rounds, work) {
  const samples = [[], []];
  for (let round = 0; round < 2 * rounds; round += 1) {
    const startMs = performance.now();
    await work(round % 2);
    samples[round % 2].push(performance.now() - startMs);
  }
  const [small, large] = samples.map((times) => times.sort((a, b) => a - b)[rounds / 2]);
  console.log(
    `${name}: ${small.toFixed(1)} ms small, ${large.toFixed(1)} ms large, ${(large / small).toFixed(2)} times`,
  );
}
