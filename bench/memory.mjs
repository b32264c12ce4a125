// Memory search over many notes in four scripts, and the heap with many people. Usage: node --expose-gc bench/memory.mjs
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { searchNotes } from "../dist/src/agent/memory/notebook.js";
import { FolderSpace } from "../dist/src/agent/space/space.js";
import { check, cpuMs, medianMs, round } from "./support/measure.mjs";
import { random } from "./support/prose.mjs";
import { scratchFolder } from "./support/scratch.mjs";

const NOTES = 10_000;
const WORDS_A_NOTE = 50;
const PEOPLE = 3000;
const MAX_DELAY_MS = 50;
const MAX_HEAP_GROWTH_MB = 2;
const NEEDLES = [
  ["The passports are upstairs.", "passport"],
  ["الموعد في المَكْتَبَة", "مكتبه"],
  ["كليد‌ها زير گلدان", "کلیدها"],
  ["銀行會議改期", "银行会议"],
];

const pick = (items) => items[Math.floor(random() * items.length)];
const han = Array.from({ length: 2000 }, (_, i) => String.fromCharCode(0x5000 + i));
const languages = [
  { letters: "abcdefghiklmnoprstuw", length: 6, space: " " },
  { letters: "ابتثجحدرزسشعفقلمنهوي", length: 5, space: " " },
  { letters: "ابپتچخدرژسشفکگلمنوهی", length: 5, space: " " },
  { letters: han, length: 2, space: "" },
].map(({ letters, length, space }) => {
  const words = Array.from({ length: 10_000 }, () => Array.from({ length }, () => pick(letters)).join(""));
  // As in real text, a word's frequency falls with its rank.
  return (count) => Array.from({ length: count }, () => words[Math.floor(words.length ** random()) - 1]).join(space);
});

const stateDir = scratchFolder();
function spaceWith(name, notes) {
  const space = new FolderSpace({ name, workspace: join(stateDir, "workspace"), stateDir });
  mkdirSync(join(space.root, "memory"), { recursive: true });
  for (const [i, note] of notes.entries()) writeFileSync(join(space.root, `memory/${i}.md`), note);
  return space;
}

function heapMb() {
  globalThis.gc();
  return Math.round(process.memoryUsage().heapUsed / 1e6);
}

const filler = (_, i) => `${languages[i % 4](WORDS_A_NOTE)}\n${NEEDLES[i]?.[0] ?? ""}`;
const space = spaceWith("many", Array.from({ length: NOTES }, filler));
const search = (i, options) => searchNotes(space, languages[i % 4](6), options);
await sleep(100);

const figures = { "heap before, MB": heapMb() };
const delay = monitorEventLoopDelay({ resolution: 1 });
delay.enable();
figures["first search, which indexes, CPU ms"] = await cpuMs(() => search(0, {}));
figures["event loop delay meanwhile, p99 ms"] = Math.round(delay.percentile(99) / 1e6);
check(delay.percentile(99) / 1e6 < MAX_DELAY_MS, "indexing holds up other turns");
figures["heap with the index, MB"] = heapMb();
figures["Active Memory's search, ms"] = await medianMs(200, (i) => search(i, { quick: true }));
figures["memory_search, ms"] = await medianMs(10, (i) => search(i, {}));
figures["memory_search after an edit, ms"] = await medianMs(10, (i) => {
  appendFileSync(join(space.root, "memory/9.md"), " more");
  return search(i, {});
});

for (const [i, [, query]] of NEEDLES.entries()) {
  const { hits } = await searchNotes(space, query, {});
  if (hits[0]?.path !== `memory/${i}.md`) throw new Error(`"${query}" did not find its note.`);
}
for (let i = 1; i <= PEOPLE; i += 1) {
  await searchNotes(spaceWith(`person-${i}`, [languages[i % 4](WORDS_A_NOTE)]), "word", {});
  if (i % (PEOPLE / 2) === 0) figures[`heap after ${i} more people, MB`] = heapMb();
}
const [half, whole] = [PEOPLE / 2, PEOPLE].map((people) => figures[`heap after ${people} more people, MB`]);
check(whole - half <= MAX_HEAP_GROWTH_MB, "the heap grows with the number of people");
console.table(Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, round(value)])));
