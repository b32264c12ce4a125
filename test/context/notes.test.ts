import { appendFileSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { mergeStrayMemory } from "../../src/agent/memory/merge.js";
import { NoteIndex } from "../../src/agent/memory/note-index.js";
import { searchNotes } from "../../src/agent/memory/notebook.js";
import { TermIndex } from "../../src/agent/memory/term-index.js";
import { FolderSpace } from "../../src/agent/space/space.js";
import { BoundedCache } from "../../src/base/bounded-cache.js";
import { decodeText } from "../../src/base/decoding.js";
import { atOnce } from "../../src/base/slices.js";
import { scratchFolder } from "../support/scratch.js";
import { utf16 } from "./support.js";

const spaceWith = (files) =>
  new FolderSpace({ name: null, workspace: scratchFolder(files), stateDir: scratchFolder() });

function indexOf(notes) {
  const index = new NoteIndex();
  for (const [path, text] of Object.entries(notes)) Array.from(index.put(path, text));
  return index;
}

const NOTES_AND_QUERIES = [
  ["ذهبتُ إلى المَكْتَبَةِ", "مكتبه", "بالمكتبة", "مكتبتي"],
  ["اتصل بأحمد ومصطفى", "احمد", "مصطفي"],
  ["كليد ماشين", "کلید", "ماشینم"],
  ["گل‌ها را می‌خرم", "گلها", "گل", "میخرم", "می خرم"],
  ["رمز ۴۸۲۱", "4821", "٤٨٢١"],
  ["我的狗叫小白", "狗", "小白是谁"],
  ["銀行會議改期", "银行", "会议"],
  ["毎朝コーヒーを飲む", "ｺｰﾋｰ", "こーひー"],
  ["서울에서 만나요", "서울", "서울".normalize("NFD")],
  ["Café meetings in Zürich", "CAFE", "zurich", "meeting"],
  [`${"filler ".repeat(5000)}needle`, "needle"],
];

test("search finds each script under its other spellings", async () => {
  const space = spaceWith(Object.fromEntries(NOTES_AND_QUERIES.map(([note], i) => [`memory/n${i}.md`, note])));
  for (const [i, [, ...queries]] of NOTES_AND_QUERIES.entries()) {
    for (const query of queries) {
      expect((await searchNotes(space, query, {})).hits[0]?.path, query).toBe(`memory/n${i}.md`);
    }
  }
  expect((await searchNotes(space, "?! the", {})).hits).toEqual([]);
});

test("more of the words, a rarer word and a whole word each rank higher", () => {
  const index = indexOf({ a: "garden garden garden", b: "garden key", c: "garden shed", d: "gardenia shed", e: "key" });
  const found = (query) => atOnce(index.search(query, 9)).map(({ path, matched }) => path + matched);
  expect(found("garden key")).toEqual(["b2", "e1", "a1", "c1", "d1"]);
  expect(found("gar")).toEqual([]);
});

/** BM25+ straight from its formula. A longer word that begins with the term counts for 0.3 of its own score. */
function scoreByHand(texts, term) {
  const usualLength = texts.flat().length / texts.length;
  return texts.map((words) =>
    [...new Set(words)].reduce((sum, word) => {
      const weight = word === term ? 1 : term.length >= 4 && word.startsWith(term) ? 0.3 : 0;
      const holders = texts.filter((other) => other.includes(word)).length;
      const count = words.filter((other) => other === word).length;
      const rarity = Math.log(1 + (texts.length - holders + 0.5) / (holders + 0.5));
      return sum + weight * rarity * (0.5 + (2.2 * count) / (count + 1.2 * (0.3 + (0.7 * words.length) / usualLength)));
    }, 0),
  );
}

const WORDS = ["pla", "plan", "plant", "plank", "planet", "key", "barn"];
const someWords = fc.array(fc.constantFrom(...WORDS), { maxLength: 8 });
/** A text of no words is a removal. */
const someEdits = fc.array(fc.tuple(fc.constantFrom("v", "w", "x", "y", "z"), someWords), { size: "medium" });

test("after each addition, edit and removal, the scores are those of the formula", () => {
  const property = fc.property(someEdits, (edits) => {
    const [index, held] = [new TermIndex(), new Map()];
    for (const [name, words] of edits) {
      if (held.has(name)) index.remove(held.get(name).indexed);
      atOnce(index.sweepIfDue());
      held.delete(name);
      if (words.length > 0) held.set(name, { words, indexed: index.add(name, words) });

      const texts = [...held.values()].map(({ words }) => words);
      for (const term of WORDS) {
        const scores = new Map([...held.keys()].map((name) => [name, 0]));
        for (const { item, score } of atOnce(index.search([[term]], 9))) scores.set(item, score);
        const rounded = (score) => score.toFixed(8);
        expect([...scores.values()].map(rounded)).toEqual(scoreByHand(texts, term).map(rounded));
      }
    }
  });
  fc.assert(property, { seed: 25, numRuns: 40 });
});

test("after any edits and removals, notes rank by their scores times the words that they match", () => {
  const property = fc.property(someEdits, fc.subarray(WORDS), (edits, query) => {
    const index = new NoteIndex();
    for (const [path, words] of edits) Array.from(index.put(path, words.join(" ")));

    const notes = [...new Map(edits)].filter(([, words]) => words.length > 0);
    const texts = notes.map(([path, words]) => [path, ...words]);
    const byWord = query.map((word) => scoreByHand(texts, word));
    const ranks = new Map(
      notes.flatMap(([path], i) => {
        const scores = byWord.map((each) => each[i]).filter((score) => score > 0);
        return scores.length > 0 ? [[path, (scores.reduce((a, b) => a + b) * scores.length).toFixed(8)]] : [];
      }),
    );
    const found = atOnce(index.search(query.join(" "), 9)).map(({ path }) => ranks.get(path));
    expect(found).toEqual([...ranks.values()].sort((a, b) => b - a));
  });
  fc.assert(property, { seed: 25 });
});

test("notes are read once, and again only when they change", async () => {
  const space = spaceWith(Object.fromEntries(Array.from({ length: 50 }, (_, i) => [`memory/${i}.md`, `note ${i}`])));
  const resolve = vi.spyOn(space, "resolveForReading");
  const touchedBy = async (options) => {
    resolve.mockClear();
    await searchNotes(space, "note", options);
    return resolve.mock.calls.flat();
  };

  expect(await touchedBy({})).toHaveLength(51);
  // A file that was written just now is not yet trusted to be unchanged.
  await expect.poll(() => touchedBy({})).toEqual(["memory"]);
  expect(await touchedBy({ quick: true })).toEqual([]);
  appendFileSync(join(space.root, "memory/7.md"), " more");
  expect(await touchedBy({})).toEqual(["memory", "memory/7.md"]);
});

test("a cache drops what was used longest ago, to stay within its weight", () => {
  const cache = new BoundedCache(10);
  cache.set("a", 1, 4);
  cache.set("b", 2, 4);
  cache.get("a");
  cache.set("c", 3, 4);
  expect(["a", "b", "c"].map((key) => cache.get(key))).toEqual([1, undefined, 3]);
});

const contentsOf = (folder) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, decodeText(readFileSync(join(folder, name)))]));

test.each([
  [{ "memory.md": "one" }, { "MEMORY.md": "one" }],
  [
    { "memory.md": "دو", "MEMORY.md": utf16("one"), "memory.md.bak": "old" },
    { "MEMORY.md": "one\n\nدو\n", "memory.md.bak": "old", "memory.md.2.bak": "دو" },
  ],
  [
    { "memory.md": "two\r\n", "MEMORY.md": "one\ntwo" },
    { "MEMORY.md": "one\ntwo", "memory.md.bak": "two\n" },
  ],
])("a lower-case memory.md is merged without loss (%#)", (before, after) => {
  const folder = scratchFolder(before);
  expect(mergeStrayMemory(folder)).toContain("MEMORY.md");
  expect(mergeStrayMemory(folder)).toBeUndefined();
  expect(contentsOf(folder)).toEqual(after);
});

test("a memory.md that cannot be read whole is left as it is", () => {
  const folder = scratchFolder({ "memory.md": Buffer.from("José", "latin1"), "MEMORY.md": "one" });
  expect(() => mergeStrayMemory(folder)).toThrow(/memory\.md cannot be read\. .* UTF-8/);
  expect(contentsOf(folder)).toEqual({ "memory.md": "Jos\uFFFD", "MEMORY.md": "one" });
});

test("a MEMORY.md that only links to memory.md gets its text", () => {
  const folder = scratchFolder({ "memory.md": "one" });
  symlinkSync("memory.md", join(folder, "MEMORY.md"));
  mergeStrayMemory(folder);
  expect(contentsOf(folder)).toEqual({ "MEMORY.md": "one" });
});
