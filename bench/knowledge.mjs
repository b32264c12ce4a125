// Searches of 10,000 shared documents, as a turn makes them. Usage: node --expose-gc bench/knowledge.mjs
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { scriptedModel, testBot } from "natter/testing";
import { check, cpuMs, MB, quantile, round, wallMs } from "./support/measure.mjs";
import { prose } from "./support/prose.mjs";
import { scratchFolder } from "./support/scratch.mjs";

const DOCUMENTS = 10_000;
const FOLDERS = 100;
const CHARS_A_DOCUMENT = 3000;
const CHARS_A_QUERY = 80;
const SEARCHES = 500;
const MAX_SEARCH_MS = 10;
const MAX_DELAY_MS = 50;
const NEEDLE = "The quokka enclosure opens at dawn.";

const docs = join(scratchFolder(), "docs");
for (let i = 0; i < DOCUMENTS; i += 1) {
  mkdirSync(join(docs, `${i % FOLDERS}`), { recursive: true });
  writeFileSync(join(docs, `${i % FOLDERS}/${i}.md`), `${prose(CHARS_A_DOCUMENT)}\n${i === 7 ? NEEDLE : ""}`);
}

function heapMb() {
  globalThis.gc();
  return process.memoryUsage().heapUsed / MB;
}

// The `memory` that a plugin is given is the one behind `memory_search` and Active Memory.
let memory;
function keepMemory(turn) {
  memory = turn.memory;
}
const keeper = { name: "Keeper", setup: (api) => api.beforeTurn(keepMemory) };
const config = { agents: { defaults: { knowledge: [docs] } } };
const heapBeforeMb = heapMb();
const chat = await testBot({ model: scriptedModel([{ text: "Hello." }]), plugins: [keeper], config });

const figures = {};
const delay = monitorEventLoopDelay({ resolution: 1 });
delay.enable();
figures["indexing, CPU ms"] = await cpuMs(async () => {
  await chat.say("hi");
  while ((await memory.search("word")).searched < DOCUMENTS) await sleep(100);
});
figures["event loop delay meanwhile, p99 ms"] = delay.percentile(99) / 1e6;
check(delay.percentile(99) / 1e6 < MAX_DELAY_MS, "indexing holds up other turns");
figures["heap of the bot and its index, MB"] = heapMb() - heapBeforeMb;

for (const [name, options] of Object.entries({ "Active Memory": { quick: true, limit: 3 }, memory_search: {} })) {
  const samples = [];
  for (let i = 0; i < SEARCHES; i += 1) {
    const query = prose(CHARS_A_QUERY);
    samples.push(await wallMs(() => memory.search(query, options)));
  }
  for (const share of [0.5, 0.95]) figures[`${name}, p${100 * share} ms`] = quantile(samples, share);
  check(quantile(samples, 0.95) < MAX_SEARCH_MS, `${name} takes over ${MAX_SEARCH_MS} ms`);
}

const [best] = (await memory.search("When does the quokka enclosure open?")).hits;
check(best?.path === "knowledge/docs/7/7.md", "the one document with the answer was not found first");
await chat.stop();
console.table(Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, round(value)])));
