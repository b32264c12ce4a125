import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { FolderSpace } from "../../src/agent/space/space.js";
import { read } from "../../src/agent/tools/read.js";
import { callTool, withWindow } from "../context/support.js";
import { startBot } from "../support/bot.js";
import { scratchFolder } from "../support/scratch.js";
import { MEMBER, OWNER } from "../support/world.js";

function reader(files, { name = null, workspace = "workspace" } = {}) {
  const folder = scratchFolder(files);
  const space = new FolderSpace({ name, workspace: join(folder, workspace), stateDir: join(folder, "state") });
  const run = async (path, more = {}, maxResultChars = 16_000, maxResultTokens = 30_000) =>
    read.run({ path, ...more }, { space, maxResultChars, maxResultTokens, signal: new AbortController().signal });
  return Object.assign(run, { link: (from, to) => symlinkSync(join(folder, to), join(folder, from)), folder });
}

test("reads a file, a part of one, and a folder", async () => {
  const run = reader({
    "workspace/a.txt": "\uFEFFone\r\nدو\nthree",
    "workspace/sub/empty": "",
    "workspace/b": "\0\x01",
  });
  expect(await run("a.txt")).toBe("one\r\nدو\nthree");
  expect(await run("a.txt", { offset: 2, limit: 1 })).toBe("دو\n[More follows: use offset 3.]");
  expect(await run("a.txt", { offset: 9 })).toBe("(the file ends before line 9)");
  expect(await run("sub/../sub/empty")).toBe("(empty file)");
  expect(await run(".")).toBe("a.txt\nb\nsub/");
  await expect(run("b")).rejects.toThrow("not a UTF-8 text file");
  await expect(run("a.txt/x")).rejects.toThrow(/^There is no a.txt\/x\.$/);
});

test("pages through a large file without losing a line", async () => {
  const content = Array.from({ length: 20_000 }, (_, i) => `سطر ${i}\n`).join("");
  const run = reader({ "workspace/big": content });
  let whole = "";
  for (let offset = 1; offset; ) {
    const [page, next] = (await run("big", { offset })).split(/\[More follows: use offset (\d+)\.\]$/);
    whole += page;
    offset = Number(next);
  }
  expect(whole).toBe(content);
});

/** Follows each part's last line, as a model would. */
async function readAllParts(readPart) {
  const parts = [];
  for (let place = {}; place; ) {
    const part = await readPart(place);
    const [trailer = "", offset, column] =
      /\n?\[More follows: use offset (\d+)(?: and column (\d+))?\.\]$/.exec(part) ?? [];
    parts.push(part.slice(0, part.length - trailer.length) + (offset && !column ? "\n" : ""));
    place = offset && { offset: Number(offset), ...(column && { column: Number(column) }) };
  }
  return parts;
}

test("the parts of any file add up to it, however long its lines are", async () => {
  const stretch = fc.tuple(fc.constantFrom("a", "漢", "😀", "\n", "b\r\n"), fc.integer({ min: 1, max: 200 }));
  const contents = fc.array(stretch, { minLength: 1, maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(contents, fc.integer({ min: 120, max: 400 }), fc.nat(200), async (stretches, chars, tokens) => {
      const content = stretches.map(([text, times]) => text.repeat(times)).join("");
      const run = reader({ "workspace/a": content });
      expect((await readAllParts((place) => run("a", place, chars, 40 + tokens))).join("")).toBe(content);
    }),
    { seed: 7, numRuns: 40 },
  );

  const line = Array.from({ length: 30_000 }, (_, i) => i).join();
  const run = reader({ "workspace/a": `first\n${line}\nlast` });
  expect((await readAllParts((place) => run("a", place))).join("")).toBe(`first\n${line}\nlast`);
});

test("a large folder is listed in parts", async () => {
  const names = Array.from({ length: 100 }, (_, i) => `note-${100 + i}`);
  const run = reader(Object.fromEntries(names.map((name) => [`workspace/${name}`, ""])));
  const parts = await readAllParts((place) => run(".", place, 400));

  expect(parts.join("")).toBe(names.join("\n"));
  expect(parts.filter(({ length }) => length > 400)).toEqual([]);
  expect(await run(".", { offset: 2, limit: 1 })).toBe("note-101\n[More follows: use offset 3.]");
});

test.each(["read", "memory_get"])("in a small window, %s pages through a dense script", async (tool) => {
  const content = `${"漢字の行\n".repeat(900)}${"長".repeat(4000)}`;
  const chat = await startBot({ files: { "memory/a.md": content }, config: withWindow(10_000) });
  const parts = await readAllParts(async (place) => {
    await chat.say("/new");
    return callTool(chat, tool, { path: "memory/a.md", limit: 1000, ...place });
  });
  expect(parts.join("")).toBe(content);
});

test("a file in an old code page is not guessed at, and the model is told", async () => {
  const run = reader({ "workspace/a": Buffer.from("Jos\xe9", "latin1") });
  expect(await run("a")).toMatch(/^\[.*UTF-8\.\]\nJos\uFFFD$/);
});

const everyone = {
  "workspace/MEMORY.md": "owner's",
  "workspace/SOUL.md": "shared soul",
  "workspace/skills/a/SKILL.md": "shared skill",
  "state/spaces/ann/MEMORY.md": "Ann's",
  "state/spaces/ann-2/MEMORY.md": "not Ann's",
  "outside.txt": "outside",
};

test("a guest reaches their own space and the shared files, by no path or link anything else", async () => {
  const run = reader(everyone, { name: "ann" });
  run.link("state/spaces/ann/link", "workspace");
  run.link("workspace/skills/leak", "workspace/MEMORY.md");

  expect(await run("MEMORY.md")).toBe("Ann's");
  expect(await run("SOUL.md")).toBe("shared soul");
  expect(await run("skills/a/SKILL.md")).toBe("shared skill");
  expect(await run("skills/../MEMORY.md")).toBe("Ann's");
  for (const path of [
    "..",
    "../ann-2/MEMORY.md",
    "../nobody/MEMORY.md",
    "../../../workspace/MEMORY.md",
    join(run.folder, "workspace/MEMORY.md"),
    "link/MEMORY.md",
    "link/absent.md",
    "skills/leak",
  ]) {
    await expect(run(path), path).rejects.toThrow("outside the files of this conversation");
  }
});

test("an owner reaches the workspace, but not what is beyond it or other people's spaces within it", async () => {
  const run = reader(everyone);
  run.link("workspace/out", "outside.txt");
  expect(await run("MEMORY.md")).toBe("owner's");
  for (const path of ["out", "../outside.txt"]) await expect(run(path)).rejects.toThrow("outside the files");

  const wide = reader(everyone, { workspace: "." });
  expect(await wide("outside.txt")).toBe("outside");
  await expect(wide("state/spaces/ann/MEMORY.md")).rejects.toThrow("outside the files");
});

test("the owner's files reach only the owner's direct chat and a trusted group", async () => {
  const groups = { "-1": {}, "-2": { trusted: true }, "*": { trusted: true } };
  const chat = await startBot({
    files: { "MEMORY.md": "PRIVATE-MEMORY", "note.txt": "PRIVATE-NOTE", "SOUL.md": "SHARED-SOUL" },
    config: { channels: { telegram: { groups } } },
  });
  const seenBy = async (from, groupId) => {
    chat.model.script.push({ calls: [{ name: "read", input: { path: "note.txt" } }] });
    await chat.say("@test_bot go", { from, ...(groupId && { chat: { id: groupId, type: "group" } }) });
    return JSON.stringify(chat.lastRequest().body).match(/(PRIVATE|SHARED)-\w+/g);
  };

  const all = ["SHARED-SOUL", "PRIVATE-MEMORY", "PRIVATE-NOTE"];
  expect(await seenBy(OWNER)).toEqual(all);
  expect(await seenBy(MEMBER, -2)).toEqual(all);
  expect(await seenBy(MEMBER)).toEqual(["SHARED-SOUL"]);
  expect(await seenBy(OWNER, -1)).toEqual(["SHARED-SOUL"]);
  expect(await seenBy(OWNER, -3)).toEqual(["SHARED-SOUL"]);
});
