import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import sharp from "sharp";
import { expect, test } from "vitest";
import { editTool } from "../../src/agent/tools/edit.js";
import { writeTool } from "../../src/agent/tools/write.js";
import { startBot } from "../support/bot.js";
import { spawnIn } from "../support/cli.js";
import { latch, scratchFolder, writeFiles } from "../support/scratch.js";
import { createWorld, MEMBER, OWNER } from "../support/world.js";
import { bench, call, offered, results } from "./support.js";

const tools = [writeTool(50_000), editTool(50_000)];
const textOf = (...path) => readFileSync(join(...path), "utf8");

test("write makes folders, and both tools keep a file's mode and write through a link within the space", async () => {
  const { run, folder, link } = bench(tools);
  const file = join(folder, "workspace/a/b/run.sh");
  expect(await run("write", { path: "a/b/run.sh", content: "یک" })).toBe("Wrote 4 bytes to a/b/run.sh.");
  chmodSync(file, 0o775);
  link("workspace/alias", "workspace/a/b/run.sh");

  await run("write", { path: "alias", content: "one two" });
  await run("edit", { path: "alias", oldText: "two", newText: "$& $1" });
  expect([textOf(file), statSync(file).mode & 0o777]).toEqual(["one $& $1", 0o775]);
});

test("what cannot be written or edited is refused with its cause, and changes nothing", async () => {
  const { run, folder } = bench(tools, { "workspace/a": "aaa", "workspace/latin": Buffer.from([0x61, 0xe9]) });
  execFileSync("mkfifo", [join(folder, "workspace/pipe")]);
  const edit = (path, oldText) => run("edit", { path, oldText, newText: "x" });

  expect(await edit("a", "aa")).toContain("more than once");
  expect(await edit("a", "b")).toContain("not in the file");
  expect(await edit("a", "")).toContain("is empty");
  expect(await edit("latin", "a")).toContain("not a UTF-8 text file");
  expect(await edit("absent", "a")).toContain("There is no absent");
  expect(await edit("pipe", "a")).toContain("not an ordinary file");
  expect(await run("write", { path: ".", content: "" })).toContain("not an ordinary file");
  expect(await run("write", { path: "a/b", content: "" })).toBe("Error: Cannot write a/b (ENOTDIR).");
  expect(textOf(folder, "workspace/a")).toBe("aaa");
});

test("edit matches across line endings, and leaves the BOM and all other bytes as they were", async () => {
  const { run, folder } = bench(tools, { "workspace/win": "\uFEFFone\r\nدو\r\nthree\nfour\r\n" });
  await run("edit", { path: "win", oldText: "one\nدو\n", newText: "1\n2\n" });
  expect(textOf(folder, "workspace/win")).toBe("\uFEFF1\r\n2\r\nthree\nfour\r\n");

  const around = fc.string({ unit: fc.constantFrom("a", "\n", "\r\n", "\r", "😀") });
  const property = fc.asyncProperty(around, around, fc.constantFrom("\n", "\r\n"), async (before, after, end) => {
    writeFiles(folder, { "workspace/any": `${before}<${end}>${after}` });
    await run("edit", { path: "any", oldText: "<\n>", newText: "X" });
    expect(textOf(folder, "workspace/any")).toBe(`${before}X${after}`);
  });
  await fc.assert(property, { seed: 6, numRuns: 60 });
});

test("edits at the same moment all land", async () => {
  const { run, folder } = bench(tools, { "workspace/a": "abcdef" });
  await Promise.all(
    [..."abcdef"].map((oldText) => run("edit", { path: "a", oldText, newText: oldText.toUpperCase() })),
  );
  expect(textOf(folder, "workspace/a")).toBe("ABCDEF");
});

test("two workers on one volume lose none of each other's changes to a file", async () => {
  const world = await createWorld({
    backend: "redis",
    config: {
      agents: { defaults: { maxConcurrent: 1 } },
      channels: { telegram: { groups: { "-2": { trusted: true } } } },
    },
  });
  // Each worker takes one turn, and neither begins to write before the other is ready to.
  const bothAsked = latch();
  const linesOf = (name) => Array.from({ length: 25 }, (_, i) => `${name} ${i}\n`);
  const appending = (name) => ({
    calls: linesOf(name).map((content) => ({ name: "write", input: { path: "list", content, append: true } })),
    after: bothAsked,
  });
  world.model.script.push(appending("one"), appending("two"));
  world.model.respond = () => ({ text: "Done." });

  spawnIn(world, ["start"]);
  world.telegram.say(OWNER, "go");
  await expect.poll(() => world.model.requests).toHaveLength(1);
  spawnIn(world, ["start", "--role", "worker"]);
  world.telegram.say(OWNER, "@test_bot go", { chat: { id: -2, type: "group" } });
  await expect.poll(() => world.model.requests).toHaveLength(2);
  bothAsked.open();

  await expect.poll(() => [world.shown(), world.shown(-2)]).toEqual([["Done."], ["Done."]]);
  const lines = textOf(world.workspace, "list").split(/(?<=\n)/);
  expect(lines.sort()).toEqual([...linesOf("one"), ...linesOf("two")].sort());
});

test("an edit whose write fails halfway leaves the old file whole, and nothing beside it", () => {
  const original = `start ${"x".repeat(200_000)}`;
  const folder = scratchFolder({ "workspace/big": original });
  const built = (name) => JSON.stringify(new URL(`../../dist/src/${name}.js`, import.meta.url));
  const script = `
    const [{ editTool }, { FolderSpace }] = [await import(${built("agent/tools/edit")}), await import(${built("agent/space/space")})];
    const space = new FolderSpace({ name: null, workspace: process.cwd() + "/workspace", stateDir: "state" });
    const input = { path: "big", oldText: "start", newText: "changed" };
    await editTool(1).run(input, { space, signal: new AbortController().signal }).catch((e) => console.log(e.message));`;

  // The system lets this process write only the first part of any file, as a disk that fills up would.
  const limited = 'ulimit -f 64; exec "$0" --input-type=module -e "$1"';
  const { stdout } = spawnSync("/bin/sh", ["-c", limited, process.execPath, script], { cwd: folder, env: {} });
  expect(String(stdout)).toBe("Cannot write big (EFBIG).\n");
  expect(readdirSync(join(folder, "workspace"))).toEqual(["big"]);
  expect(textOf(folder, "workspace/big")).toBe(original);
});

const everyone = {
  "workspace/MEMORY.md": "old",
  "workspace/SOUL.md": "old",
  "workspace/skills/a/SKILL.md": "old",
  "state/spaces/ann/.keep": "",
  "state/spaces/ann-2/MEMORY.md": "old",
};

test("a guest changes nothing outside their space by any path or link, and no shared file", async () => {
  const { run, folder, link } = bench(tools, everyone, { name: "ann" });
  link("state/spaces/ann/folder", "workspace");
  link("state/spaces/ann/file", "state/spaces/ann-2/MEMORY.md");
  link("state/spaces/ann/dangling", "workspace/new.md");
  link("state/spaces/ann/dangling-folder", "workspace/new");
  const attempts = async (path) => [
    await run("write", { path, content: "new" }),
    await run("edit", { path, oldText: "old", newText: "new" }),
  ];

  const outside = ["../ann-2/MEMORY.md", "../new/a", "folder/MEMORY.md", "folder/new/a", "file", "x/../../ann-2/a"];
  for (const path of [...outside, join(folder, "workspace/MEMORY.md")]) {
    for (const result of await attempts(path)) expect(result, path).toContain("outside the files");
  }
  for (const path of ["SOUL.md", "AGENTS.md", "skills/a/SKILL.md", "skills/new/SKILL.md", "x/../SOUL.md"]) {
    for (const result of await attempts(path)) expect(result, path).toContain("read-only");
  }
  await attempts("dangling");
  await attempts("dangling-folder/a");

  expect(readdirSync(join(folder, "workspace")).sort()).toEqual([".keep", "MEMORY.md", "SOUL.md", "skills"]);
  for (const [name, content] of Object.entries(everyone)) expect(textOf(folder, name)).toBe(content);
});

test("the workspace may change the shared files, but no space that lies within it", async () => {
  expect(await bench(tools, everyone).run("write", { path: "skills/a/SKILL.md", content: "" })).toContain("Wrote");
  const { run } = bench(tools, everyone, { workspace: "." });
  expect(await run("write", { path: "state/spaces/ann-2/MEMORY.md", content: "" })).toContain("outside the files");
});

test("a private space has a size limit that empty files count against, and the workspace has none", async () => {
  const { run } = bench(tools, {}, { name: "ann" });
  const write = (path, length) => run("write", { path, content: `a${"x".repeat(length)}` });
  expect(await write("a", 40_000)).toContain("Wrote");
  expect(await write("a", 41_000)).toContain("Wrote");
  expect(await write("b", 9000)).toContain("may take 50000 bytes");
  expect(await run("edit", { path: "a", oldText: "a", newText: "y".repeat(9000) })).toContain("may take");
  expect(await write("1/2/3/4", 0)).toContain("may take");
  expect(await write("a", 0)).toContain("Wrote");
  expect(await write("b", 9000)).toContain("Wrote");
  expect(await bench(tools).run("write", { path: "a", content: "x".repeat(60_000) })).toContain("Wrote");
});

test("in a chat, a guest and a group write to their own spaces, and only an owner's direct chat has exec", async () => {
  const chat = await startBot({
    files: { "note.txt": "owner's" },
    config: {
      agents: { defaults: { elevatedDefault: "full" } },
      channels: { telegram: { groups: { "-1": {}, "-2": { trusted: true } } } },
    },
  });
  const sayIn = (from, id) => chat.say("@test_bot go", { from, ...(id && { chat: { id, type: "group" } }) });
  const touch = call("exec", { command: "echo ran > note.txt" });

  for (const [from, group] of [[MEMBER], [OWNER, -1]]) {
    chat.model.script.push(
      call("read", { path: "note.txt" }),
      call("write", { path: "note.txt", content: "x" }),
      touch,
    );
    await sayIn(from, group);
    expect(results(chat).join("\n")).toMatch(/^Error: There is no note.txt.\nWrote.*\nThere is no tool "exec"/);
  }
  chat.model.script.push(touch);
  await sayIn(OWNER, -2);
  expect(offered(chat)).not.toContain("exec");
  expect(textOf(chat.workspace, "note.txt")).toBe("owner's");

  chat.model.script.push(touch);
  await sayIn(OWNER);
  expect(textOf(chat.workspace, "note.txt")).toBe("ran\n");
});

test("read shows an image, scaled, to a model that can see", async () => {
  const photo = await sharp({ create: { width: 2400, height: 600, channels: 3, background: "red" } })
    .png()
    .toBuffer();
  const models = [{ id: "smart", input: ["text", "image"] }, { id: "deep" }];
  const chat = await startBot({ files: { "a.png": photo }, config: { models: { providers: { mock: { models } } } } });

  chat.model.script.push(call("read", { path: "a.png" }));
  await chat.say("look");
  const [, data] = JSON.stringify(chat.lastRequest().body).match(/data:image\/png;base64,([^"]+)/);
  expect(await sharp(Buffer.from(data, "base64")).metadata()).toMatchObject({ width: 1200, height: 300 });

  chat.model.script.push(call("read", { path: "a.png" }));
  await chat.say("/model deep look");
  expect(results(chat).at(-1)).toContain("cannot see images");
});

test("append starts a line, keeps the file's line endings, and loses nothing to another at the same moment", async () => {
  const { run, folder } = bench(tools, {
    "workspace/a": "\uFEFFone\r\ntwo",
    "workspace/wide": Buffer.from("a", "utf16le"),
  });
  const append = (path, content) => run("write", { path, content, append: true });
  await Promise.all([append("a", "three\n"), append("a", "four"), append("new/b", "first")]);
  expect(textOf(folder, "workspace/a")).toBe("\uFEFFone\r\ntwo\r\nthree\r\nfour");
  expect(textOf(folder, "workspace/new/b")).toBe("first");
  expect(await append("wide", "b")).toContain("not a UTF-8 text file");
});

test.each(["MEMORY.md", "./USER.md", "memory/2030-01-31.md"])("write erases %s only when told to", async (path) => {
  const { run, folder } = bench(tools, { [`workspace/${path}`]: "Likes tea.\r\n" });
  expect(await run("write", { path, content: "Has a cat." })).toContain("holds notes that this would erase");
  expect(textOf(folder, "workspace", path)).toBe("Likes tea.\r\n");

  expect(await run("write", { path, content: "Likes tea.\nHas a cat." })).toMatch(/^Wrote/);
  await run("write", { path, content: "Likes coffee.", append: false });
  expect(textOf(folder, "workspace", path)).toBe("Likes coffee.");
});
