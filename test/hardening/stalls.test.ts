// Input that once bought a long synchronous stretch. Where no limit refuses it, the proof is that other work ran meanwhile.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { format as discord } from "../../channels/discord/render.js";
import { pdfText } from "../../src/agent/attachments/documents.js";
import { NoteIndex } from "../../src/agent/memory/note-index.js";
import { startupNotes } from "../../src/agent/memory/startup.js";
import { TermIndex } from "../../src/agent/memory/term-index.js";
import { listNotes } from "../../src/agent/space/note-files.js";
import { FolderSpace } from "../../src/agent/space/space.js";
import { editTool } from "../../src/agent/tools/edit.js";
import { llmTask } from "../../src/agent/tools/llm-task.js";
import { writeTool } from "../../src/agent/tools/write.js";
import { decodeText } from "../../src/base/decoding.js";
import { withLf } from "../../src/base/lines.js";
import { parseMarkdown } from "../../src/base/markdown/parse.js";
import { plainText } from "../../src/base/markdown/rich-text.js";
import { occurrencesOf } from "../../src/base/occurrences.js";
import { clip, clipLine } from "../../src/base/text.js";
import { readCron } from "../../src/base/timing.js";
import { layOut, layOutInSlices } from "../../src/chat/outbox/layout.js";
import { pdf } from "../attachments/support.js";
import { callTool, spaceOf } from "../context/support.js";
import { startBot } from "../support/bot.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { BACKENDS, MEMBER, OTHER_MEMBER } from "../support/world.js";
import { bench } from "../tools/support.js";
import { loadParsers } from "./parsers.mjs";

const noteAtDepth = (parts) => `memory/${"a/".repeat(parts - 2)}n.md`;
const pausesIn = (steps) => Array.from(steps).length;
const anySignal = () => new AbortController().signal;

/** How many times the event loop came round while the work ran. */
async function turnsDuring(work) {
  let turns = 0;
  const timer = setInterval(() => (turns += 1), 1);
  await work().finally(() => clearInterval(timer));
  return turns;
}

describe.each(BACKENDS)("on %s", (backend) => {
  test("a new file's path has at most 16 parts and 512 bytes", async () => {
    const chat = await startBot({ backend });
    const write = (path) => callTool(chat, "write", { path, content: "passport" }, { from: MEMBER });
    const ofBytes = (bytes) => `${"é".repeat(100)}/${"é".repeat(100)}/${"x".repeat(bytes - 402)}`;

    expect(await write(noteAtDepth(1000))).toBe("Error: That path is too deep. Keep to 16 parts at most.");
    for (const path of [noteAtDepth(17), ofBytes(513)]) {
      expect(await write(path)).toBe("Error: A new file's path may have 16 parts and 512 bytes at most.");
    }
    expect(existsSync(join(spaceOf(chat, "direct", MEMBER), "memory"))).toBe(false);

    for (const path of [noteAtDepth(16), ofBytes(512)]) expect(await write(path)).toContain("Wrote");
    expect(await callTool(chat, "memory_search", { query: "passport" }, { from: MEMBER })).toContain(noteAtDepth(16));
  });

  test("another person is answered while Markdown that takes minutes to parse is being read", async () => {
    const chat = await startBot({ backend });
    const lazyList = `- a\n${"b\n".repeat(400_000)}`;
    chat.model.respond = ({ said }) => ({ text: said.includes("crafted") ? lazyList : "Hello." });
    const parsing = new Promise((resolve) => process.once("worker", resolve));
    await chat.send("crafted", { from: MEMBER });
    await parsing;

    expect(await chat.say("hi", { from: OTHER_MEMBER })).toEqual(["Hello."]);
    expect(chat.shown(MEMBER)).toEqual([]);
  });
});

test("a tree that is already too deep is kept, and is not walked", async () => {
  const chat = await startBot();
  const folder = spaceOf(chat, "direct", MEMBER);
  writeFiles(folder, { [noteAtDepth(300)]: "passport", [noteAtDepth(20)]: "passport", "memory/b.md": "passport" });
  const use = (name, input) => callTool(chat, name, input, { from: MEMBER });

  expect(await use("memory_search", { query: "passport" })).toBe("memory/b.md:1\npassport");
  expect(await use("read", { path: noteAtDepth(300) })).toContain("too deep");
  expect(await use("edit", { path: noteAtDepth(20), oldText: "pass", newText: "air" })).toContain("Edited");
  expect(await use("read", { path: noteAtDepth(20) })).toBe("airport");
  expect(readFileSync(join(folder, noteAtDepth(300)), "utf8")).toBe("passport");
});

test("listing notes pauses at each folder and entry, and reading the recent ones at each note", () => {
  const files = Array.from({ length: 30 }, (_, i) => [`memory/2030-01-01-${i}/empty.md`, ""]);
  const space = new FolderSpace({
    name: null,
    workspace: scratchFolder(Object.fromEntries(files)),
    stateDir: scratchFolder(),
  });
  const limits = { dailyMemoryDays: 1, maxFileChars: 1000, maxTotalChars: 1000 };
  expect(pausesIn(listNotes(space))).toBe(91);
  expect(pausesIn(startupNotes(space, "2030-01-01", limits))).toBe(121);
});

test("the index pauses at each line that it reads, each term that it scores and each term that it drops", () => {
  const index = new NoteIndex();
  const lines = Array.from({ length: 1000 }, (_, i) => `aaaa${i}`).join("\n");
  expect(pausesIn(index.put("memory/a.md", lines))).toBeGreaterThan(1000);
  expect(pausesIn(index.search("aaaa", 1))).toBeGreaterThan(1000);
  expect(pausesIn(index.put("memory/a.md", ""))).toBeGreaterThan(1000);
});

test("a long name adds at most 32 terms to each passage of its note", () => {
  const add = vi.spyOn(TermIndex.prototype, "add");
  pausesIn(new NoteIndex().put(`memory/${"x ".repeat(120)}.md`, "word"));
  expect(add.mock.lastCall[1]).toHaveLength(33);
  add.mockRestore();
});

test("edit finds text among millions of near misses", async () => {
  const run = "a".repeat(50_000);
  const { run: use, folder } = bench([editTool(0)], { "workspace/a": `${"a".repeat(5_000_000)}b${run}` });
  expect(await use("edit", { path: "a", oldText: `${run}b${run}`, newText: "!" })).toBe("Edited a.");
  expect(readFileSync(join(folder, "workspace/a"), "utf8").indexOf("!")).toBe(4_950_000);
});

test("write sees that notes would be lost, among a million near misses", async () => {
  const run = "a".repeat(100_000);
  const { run: use } = bench([writeTool(0)], { "workspace/MEMORY.md": `${run}b${run}` });
  expect(await use("write", { path: "MEMORY.md", content: "a".repeat(3_000_000) })).toContain("would erase");
});

const textOf = (units, constraints) => fc.string({ unit: fc.constantFrom(...units), ...constraints });

test("occurrences are those that a plain search finds", () => {
  const pairs = [textOf("ab", { minLength: 1, maxLength: 6 }), textOf("ab", { maxLength: 60, size: "max" })];
  const property = fc.property(...pairs, (sought, text) => {
    const expected = [...text].flatMap((_, i) => (text.startsWith(sought, i) ? [i] : []));
    expect(occurrencesOf(sought, text, 3)).toEqual(expected.slice(0, 3));
  });
  fc.assert(property, { seed: 14, numRuns: 1000 });
});

test("line ends and clipped lines are as a pattern would make them", () => {
  const property = fc.property(textOf([..."\r\n aé😀\uFEFF"], { size: "medium" }), (text) => {
    expect(withLf(text)).toBe(text.replaceAll("\r\n", "\n"));
    expect(withLf(text, { loneCr: true })).toBe(text.replace(/\r\n?/g, "\n"));
    expect(clipLine(text, 9)).toBe(clip(text.replace(/\s+/g, " ").trim(), 9));
  });
  fc.assert(property, { seed: 14, numRuns: 500 });
});

test("no pattern is run over the whole of a file of line ends, or of a page that is only quoted", () => {
  const size = 1_000_000;
  const replace = vi.spyOn(String.prototype, "replace");
  const results = [decodeText(Buffer.alloc(size, "\r")), clipLine("a ".repeat(size), 4)];
  const long = replace.mock.contexts.filter(({ length }) => length >= size).length;
  replace.mockRestore();
  expect([long, results[0] === "\n".repeat(size), results[1]]).toEqual([0, true, "a a…"]);
});

test("a table with more cells than characters arrives as it was written", () => {
  const table = (columns, rows) => `${"|a".repeat(columns)}|\n${"|-".repeat(columns)}|\n${"b\n".repeat(rows)}`;
  expect(parseMarkdown(table(10, 50)).spans).toMatchObject([{ kind: "pre" }]);
  expect(parseMarkdown(table(200, 200))).toEqual(plainText(table(200, 200)));
});

test("a long answer is laid out while other work goes on, into the same pieces", async () => {
  for (const reply of [{ markdown: `- a\n${"b\n".repeat(15_000)}\n**end**` }, { markdown: "`a` ".repeat(20_000) }]) {
    let pieces;
    expect(await turnsDuring(async () => (pieces = await layOutInSlices(reply, discord, anySignal())))).toBeGreaterThan(
      0,
    );
    expect(pieces).toEqual(layOut(reply, discord));
  }
});

test("crafted answers neither hold up a PDF nor cost another answer its styles", async () => {
  const stop = new AbortController();
  const lazyList = (lines) => ({ markdown: `- a\n${"b\n".repeat(lines)}\n**end**` });
  let endedCount = 0;
  const crafted = Array.from({ length: 8 }, () =>
    layOutInSlices(lazyList(400_000), discord, stop.signal).finally(() => (endedCount += 1)),
  );
  const ended = Promise.allSettled(crafted);
  await new Promise((resolve) => process.once("worker", resolve));

  const honest = layOutInSlices(lazyList(8000), discord, anySignal());
  const bytes = new TextEncoder().encode(pdf("Hello")).buffer;
  expect(await pdfText(bytes, { maxChars: 100, signal: anySignal() })).toContain("Hello");
  expect(endedCount).toBe(0);
  expect(await honest).toEqual(layOut(lazyList(8000), discord));
  stop.abort();
  await ended;
});

test("a schema's endless pattern runs in a thread, which a stop ends", async () => {
  const stop = new AbortController();
  process.once("worker", () => stop.abort(new Error("Stopped.")));
  const delegate = { ask: async () => ({ text: `"${"a".repeat(60)}!"` }) };
  const task = { prompt: "Go.", schema: { pattern: "^(a+)+$" } };
  await expect(llmTask.run(task, { delegate, signal: stop.signal })).rejects.toThrow("Stopped.");
});

test("cron text is at most 1,000 characters", () => {
  const ofLength = (length) => `${"1,".repeat(495)}1 * * * *`.padEnd(length);
  expect(readCron(ofLength(1000), "UTC").kind).toBe("cron");
  expect(() => readCron(ofLength(1001), "UTC")).toThrow("is over 1000 characters");
});

test("directives after the hundredth are prose", async () => {
  const { directives } = await loadParsers((path) => import(new URL(`../../src/${path}.ts`, import.meta.url).href));
  expect(directives.run("/verbose on ".repeat(100)).kind).toBe("alone");
  expect(directives.run("/verbose on ".repeat(101))).toMatchObject({ kind: "inline", text: "/verbose on " });
});
