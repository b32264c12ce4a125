import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { createBot } from "natter";
import { describe, expect, test, vi } from "vitest";
import { KnowledgeFolder } from "../../src/agent/knowledge/folder.js";
import { FolderIndex } from "../../src/agent/knowledge/folder-index.js";
import { NoteIndex } from "../../src/agent/memory/note-index.js";
import { pdf } from "../attachments/support.js";
import { callTool, defaults, sentIn, spaceOf, systemOf, utf16 } from "../context/support.js";
import { sandbox } from "../sandbox/support.js";
import { startBot } from "../support/bot.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { MEMBER, OTHER_MEMBER, OWNER } from "../support/world.js";

const VPN = "# Access\nAsk first.\n# VPN\nThe VPN server is gate.example.";

async function botKnowing(documents, options = {}) {
  const docs = join(scratchFolder(), "docs");
  writeFiles(docs, documents);
  const chat = await startBot({ ...options, config: { ...options.config, ...defaults({ knowledge: [docs] }) } });
  return { ...chat, docs, use: (tool, input, from = MEMBER) => callTool(chat, tool, input, { from }) };
}

test("a member searches, lists and reads the documents, beside their own notes and not the owner's", async () => {
  const chat = await botKnowing({ "net/vpn.md": VPN }, { files: { "memory/a.md": "The VPN password is zebra." } });
  writeFiles(spaceOf(chat, "direct", MEMBER), { "memory/mine.md": "My VPN is slow." });

  expect(await chat.use("memory_search", { query: "VPN server" })).toContain(
    "knowledge/docs/net/vpn.md:3\n# VPN\nThe VPN server is gate.example.\n\n",
  );
  expect(chat.lastRequest().body.messages.at(-1).content).toContain("memory/mine.md:1");
  expect(await chat.use("read", { path: "knowledge/docs" })).toBe("net/");
  expect(await chat.use("read", { path: "knowledge/docs/net/vpn.md" })).toBe(VPN);
  expect(await chat.use("memory_get", { path: "./knowledge/docs/net/vpn.md", offset: 4 })).toMatch(/^The VPN/);
  expect(await chat.use("memory_get", { path: "knowledge/docs/../x.md" })).toContain("is not a note");
  expect(systemOf(chat.lastRequest())).toContain("Shared documents are in knowledge/docs/");
  expect(sentIn(chat.lastRequest())).not.toContain("zebra");
  expect(sentIn(chat.lastRequest())).not.toContain(chat.docs);
});

test("Active Memory names its source, and one index serves every conversation", async () => {
  const put = vi.spyOn(NoteIndex.prototype, "put");
  const chat = await botKnowing({ "vpn.md": VPN });
  await chat.use("memory_search", { query: "server" }, OWNER);
  const readings = put.mock.calls.length;

  for (const from of [MEMBER, OTHER_MEMBER]) {
    await chat.say("Which is the VPN server?", { from });
    expect(sentIn(chat.lastRequest())).toContain(
      String.raw`[Recalled from the shared document \"knowledge/docs/vpn.md\", line 3]\n> # VPN`,
    );
  }
  expect(put).toHaveBeenCalledTimes(readings);
  put.mockRestore();
});

test("only the agent that names a folder has it", async () => {
  const knowledge = [join(scratchFolder({ "docs/vpn.md": VPN }), "docs")];
  const chat = await startBot({ config: { agents: { list: [{ id: "main" }, { id: "desk", knowledge }] } } });
  expect(await callTool(chat, "memory_search", { query: "VPN" })).toBe("There are no notes yet.");
  expect(await callTool(chat, "read", { path: "knowledge/docs/vpn.md" })).toContain("There is no");
});

test("every type that `read` takes is found, at the line where `read` shows it", { timeout: 60_000 }, async () => {
  const office = ["lease.docx", "book.xlsx", "talk.odp"];
  const chat = await botKnowing({
    ...Object.fromEntries(office.map((name) => [name, readFileSync(`test/fixtures/documents/${name}`)])),
    "a.pdf": pdf("Toner is in the cellar"),
    "b.csv": utf16("room,printer\r\n12,Gutenberg\r\n"),
    "floor-plan.png": "only its name is read",
    "torn.pdf": "no PDF",
    "c.bin": "\0\0\0Gutenberg",
  });
  const search = (query) => chat.use("memory_search", { query });

  await expect.poll(() => search("toner"), { timeout: 50_000 }).toMatch(/^knowledge\/docs\/a.pdf:1\n[^[]*cellar$/);
  expect(await search("gutenberg")).toBe("knowledge/docs/b.csv:1\nroom,printer\n12,Gutenberg");
  expect(await search("floor plan")).toContain("knowledge/docs/floor-plan.png:1");
  for (const name of office) {
    const [, path, line, text] = /^(.+):(\d+)\n(.+)/.exec(await search(name));
    expect([path, text === name]).toEqual([`knowledge/docs/${name}`, false]);
    expect((await chat.use("read", { path, offset: Number(line), limit: 1 })).split("\n")[0]).toBe(text);
  }
  expect(JSON.stringify(chat.logs)).toContain("knowledge/docs/torn.pdf is found only by its name");
});

test("search follows the documents as they are added, edited and removed", async () => {
  const chat = await botKnowing({ "a.md": "Lunch is at noon." });
  const search = () => chat.use("memory_search", { query: "lunch" });
  expect(await search()).toContain("noon");
  writeFiles(chat.docs, { "a.md": "Lunch is at one.", "new/b.txt": "Lunch is free." });
  expect((await search()).match(/noon|one|free/g).sort()).toEqual(["free", "one"]);
  rmSync(chat.docs, { recursive: true });
  expect(await search()).toBe("Nothing found. Try other words.");
});

test("nobody changes a document, not even an owner whose workspace holds it", async () => {
  const chat = await startBot({ files: { "docs/vpn.md": VPN } });
  const docs = join(chat.workspace, "docs");
  await chat.restart(defaults({ knowledge: [docs] }));
  symlinkSync(docs, join(chat.workspace, "alias"));

  const attempts = [MEMBER, OWNER].map((from) => [from, "knowledge/docs"]);
  for (const [from, folder] of [...attempts, [OWNER, "docs"], [OWNER, "alias"]]) {
    const written = await callTool(chat, "write", { path: `${folder}/new.md`, content: "x" }, { from });
    expect(written).toContain("read-only");
  }
  expect(existsSync(join(docs, "new.md"))).toBe(false);
  expect(await callTool(chat, "read", { path: "knowledge/docs/vpn.md" }, { from: MEMBER })).toBe(VPN);
  await callTool(chat, "write", { path: "docs.md", content: "x" });
  expect(existsSync(join(chat.workspace, "docs.md"))).toBe(true);
});

test("a sandboxed command cannot change, move or plant a knowledge folder in its workspace", async () => {
  const { spaceNamed, workspace } = await sandbox({ files: { "workspace/team/docs/vpn.md": VPN } });
  const mounts = ["team/docs", "later"].map((name) => new KnowledgeFolder(join(workspace, name)));
  const attempts = "echo x > team/docs/vpn.md; mv team/docs a; mv team b; mkdir later; echo x > later/a; echo x > free";
  await spaceNamed(null, { mounts }).sh(attempts);
  expect(readFileSync(join(workspace, "team/docs/vpn.md"), "utf8")).toBe(VPN);
  expect(["later/a", "free"].map((name) => existsSync(join(workspace, name)))).toEqual([false, true]);
});

test("a folder that holds the whole bot shows none of its settings, state or workspace", async () => {
  const chat = await startBot({ files: { "MEMORY.md": "marker", "memory/a.md": "marker" } });
  const secret = [".env", "prod.env", "natter.json5", "natter.yaml.bak", ".git/config", "state/x.txt"];
  writeFiles(chat.folder, { ...Object.fromEntries(secret.map((name) => [name, "marker"])), "open.md": "marker" });
  const links = { "a.md": ".env", "b.md": "workspace/MEMORY.md", c: "workspace" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(chat.folder, name));
  symlinkSync(join(scratchFolder({ "d.md": "marker" }), "d.md"), join(chat.folder, "d.md"));
  await chat.restart(defaults({ knowledge: [chat.folder] }));

  const at = `knowledge/${chat.folder.split("/").at(-1)}`;
  const use = (tool, input) => callTool(chat, tool, input, { from: MEMBER });
  expect(await use("memory_search", { query: "marker", limit: 20 })).toBe(`${at}/open.md:1\nmarker`);
  expect(await use("read", { path: at })).toBe("a.md\nb.md\nc\nd.md\nopen.md");
  for (const name of [...secret, "workspace/MEMORY.md", "a.md", "b.md", "c/memory/a.md", "d.md", "state/none"]) {
    expect(await use("read", { path: `${at}/${name}` })).toBe(
      `Error: ${at}/${name} is not among the shared documents.`,
    );
  }
});

test.each([
  [["missing"], "is not a folder"],
  [["docs/a.md"], "is not a folder"],
  [["state/workspace"], "holds an owner's own notes"],
  [["state/workspace/memory/trips"], "holds an owner's own notes"],
  [["state/workspace/link"], "is a link within a workspace"],
  [["state/spaces"], "is part of the state folder"],
  [["docs", "more/docs"], "would be shown as knowledge/docs"],
])("the folders %j are refused", (names, fault) => {
  const files = ["docs/a.md", "more/docs/a.md", "state/spaces/a", "state/workspace/memory/trips/a.md"];
  const folder = scratchFolder(Object.fromEntries(files.map((name) => [name, ""])));
  symlinkSync(join(folder, "docs"), join(folder, "state/workspace/link"));
  const config = defaults({ knowledge: names.map((name) => join(folder, name)) });
  expect(() => createBot({ config, channels: [], stateDir: join(folder, "state"), env: {} })).toThrow(
    new RegExp(`agents.defaults.knowledge.*${fault}`),
  );
});

describe("the index", () => {
  function indexOf(files, options = {}) {
    const root = scratchFolder(files);
    const privateLocations = { stateDir: join(root, "state"), workspaces: [], privatePaths: [] };
    const folder = new KnowledgeFolder(join(root, "docs"), () => privateLocations);
    const log = { warn: vi.fn(), error: vi.fn() };
    const index = new FolderIndex({ log, signal: new AbortController().signal, ...options });
    const texts = async (query, how = {}) => (await index.search(folder, query, how)).hits.map(({ text }) => text);
    return { root, folder, privateLocations, log, index, texts };
  }

  test("never quotes what has been changed, removed or made private, even between its checks", async () => {
    const { root, privateLocations, texts } = indexOf({
      "docs/a": "key old",
      "docs/b": "key gone",
      "docs/c": "key mine",
    });
    expect(await texts("key")).toHaveLength(3);
    writeFiles(root, { "docs/a": "key new" });
    rmSync(join(root, "docs/b"));
    privateLocations.privatePaths.push(join(root, "docs/c"));
    expect((await texts("key", { quick: true })).filter((text) => text !== "key new")).toEqual([]);
    expect(await texts("key")).toEqual(["key new"]);
  });

  test("leaves out the oldest files of a folder that is too large, and says so", async () => {
    const { root, folder, index, log } = indexOf({ "docs/a": "key old", "docs/b": "key new" }, { maxChars: 5 });
    utimesSync(join(root, "docs/a"), 1, 1);
    expect(await index.search(folder, "key", {})).toMatchObject({ hits: [{ text: "key new" }], skipped: 1, unread: 0 });
    expect(log.warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining("1 oldest files are not searched"));
  });

  test("reads nothing more once the bot has stopped", async () => {
    const { folder, index, log } = indexOf({ "docs/a": "key" }, { signal: AbortSignal.abort() });
    expect(await index.search(folder, "key", {})).toMatchObject({ hits: [], unread: 1 });
    expect(log.error).not.toHaveBeenCalled();
  });
});

test("a file and a folder that the bot's user may not read are named in the log", async () => {
  const folder = scratchFolder({ "docs/a.md": "x", "docs/closed/b.md": "x", "docs/c.bin": "\0\0x" });
  const script = `
    const { KnowledgeFolder } = await import("./dist/src/agent/knowledge/folder.js");
    const { FolderIndex } = await import("./dist/src/agent/knowledge/folder-index.js");
    if (process.getuid() === 0) process.setuid(65534);
    const privateLocations = () => ({ stateDir: process.argv[1] + "/state", workspaces: [], privatePaths: [] });
    const index = new FolderIndex({ log: { warn: console.log }, signal: new AbortController().signal });
    await index.update(new KnowledgeFolder(process.argv[1] + "/docs", privateLocations));`;
  const closed = ["docs/a.md", "docs/closed"];
  chmodSync(folder, 0o755);
  for (const name of closed) chmodSync(join(folder, name), 0);
  const said = execFileSync(process.execPath, ["--input-type=module", "-e", script, folder], { env: {} });
  chmodSync(join(folder, "docs/closed"), 0o700);
  expect(String(said).trim().split("\n").sort()).toEqual(
    closed.map((name) => `knowledge/${name} is found only by its name: Cannot read knowledge/${name} (EACCES).`),
  );
});
