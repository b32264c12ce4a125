import { createBot } from "../../dist/src/index.js";
import { readWhereabouts } from "../../dist/src/server/gateway-files.js";
import { addToChatLog } from "../../dist/src/state/outbox/chat-log.js";
import { enterPerson } from "../../dist/src/state/people/people.js";
import { enterInDirectory } from "../../dist/src/state/sessions/directory.js";
import { touchSession } from "../../dist/src/state/sessions/session.js";
import { appendToTranscript } from "../../dist/src/state/sessions/transcript.js";
import { bookCalls } from "../../dist/src/state/usage/ledger.js";
import { openBackend } from "../../dist/src/storage/open.js";
import { startBackend } from "./backends.mjs";
import { check, mediansInTurns, round } from "./measure.mjs";
import { scratchFolder } from "./scratch.mjs";

export const SIZES = [
  { sessions: 60, messages: 60 },
  { sessions: 50_000, messages: 5000 },
];
const BATCH = 100;

export const keyOf = (i) => `main:telegram:default:direct:${i}`;

/** One call for this person, on one of the last 30 days. */
function spend(i) {
  const date = new Date(Date.now() - (i % 30) * 86_400_000).toISOString().slice(0, 10);
  const usage = {
    input: 1200 + i,
    output: 340,
    cacheRead: 0,
    cacheWrite: 0,
    total: 1540 + i,
    cost: { nanoUsd: 8_700_000 },
  };
  const booking = { session: keyOf(i), sender: `telegram:${i}`, agent: "main", cause: "chat", date };
  return bookCalls([{ model: "demo/offline", usage }], booking);
}

async function fill(store, { sessions, messages }) {
  const entry = { type: "user", text: "Some words. ".repeat(30), note: "", person: "telegram:0" };
  const said = { kind: "user", id: "said", atMs: 1, text: entry.text };
  const ownersChat = { conversation: { id: "owner:main" } };
  const changes = Array.from({ length: sessions }, (_, i) => [
    ...touchSession(keyOf(i), i + 1),
    ...enterInDirectory(keyOf(i), { name: `Person ${i}` }, i + 1),
    ...enterPerson(`telegram:${i}`, { name: `Person ${i}` }),
    ...(i < messages ? spend(i) : []),
    ...(i < messages ? [appendToTranscript(keyOf(0), [entry], i), addToChatLog(ownersChat, [said])] : []),
  ]);
  for (let i = 0; i < sessions; i += BATCH) await store.commit({ changes: changes.slice(i, i + BATCH).flat() });
}

export const startFilledBot = (size, backendName) => startBotAfter((store) => fill(store, size), backendName);

/** Starts a bot with a gateway, on a store that `fillStore` has written to. */
export async function startBotAfter(fillStore, backendName, { channels = [], ...more } = {}) {
  const stateDir = scratchFolder();
  const { queue, stop } = await startBackend(backendName);
  const backend = await openBackend({ stateDir, config: { queue } }, { log: console, exclusive: false });
  await fillStore(backend.store);
  await backend.close();

  const config = { queue, gateway: { port: 0 }, logging: { level: "error" }, ...more };
  const bot = createBot({ channels, gateway: true, config, stateDir, env: {} });
  await bot.start();
  return { ...readWhereabouts(stateDir), stateDir, stop: () => bot.stop().then(stop) };
}

/** Times `work` on each of the two subjects, the small one and the large. By default the size must not matter. */
export async function compareSizes({ name, rounds, maxGrowth = 2 }, subjects, work) {
  const [small, large] = await mediansInTurns(
    rounds,
    subjects.map((subject) => () => work(subject)),
  );
  console.log(`${name}: ${round(small, 2)} ms small, ${round(large, 2)} ms large, ${round(large / small, 2)} times`);
  check(large < maxGrowth * small, `${name} slows as more is stored`);
}
