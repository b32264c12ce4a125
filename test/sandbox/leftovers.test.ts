import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTick } from "node:timers/promises";
import { expect, test } from "vitest";
import { mergeStrayMemory } from "../../src/agent/memory/merge.js";
import { searchNotes } from "../../src/agent/memory/notebook.js";
import { bytesOf, entriesIn, withFile, writeToInbox } from "../../src/agent/space/open-file.js";
import { readText } from "../../src/agent/space/text-files.js";
import { openExactly } from "../../src/base/open-exactly.js";
import { readFiles } from "../../src/cli/transfer/files.js";
import { use } from "../agents/support.js";
import { sentIn } from "../context/support.js";
import { startBot } from "../support/bot.js";
import { writeFiles } from "../support/scratch.js";
import { MEMBER } from "../support/world.js";
import { env, sandbox } from "./support.js";

const OUTSIDE = { "outside/a.md": "SECRET zeppelin", "outside/SECRET.md": "" };

async function backupOf(root) {
  const parts = [];
  for await (const { path, base64 = "" } of readFiles(new Map([["state", root]]), [])) parts.push(path, atob(base64));
  return parts.join(" ");
}

test("links and pipes lead no tool and no prompt out of a space", async () => {
  const chat = await startBot({ env, config: { tools: { sandbox: { for: "members" } } } });
  writeFiles(chat.folder, { ...OUTSIDE, "outside/s/SKILL.md": "---\nname: s\ndescription: SECRET\n---\n" });
  const outside = join(chat.folder, "outside");
  const member = { from: MEMBER };
  const links = `mkdir memory; ln -s ${outside} out; for n in USER.md AGENTS.md SOUL.md memory/a.md; do ln -s ${outside}/a.md $n; done`;

  for (const who of [{}, member]) {
    expect(await use(chat, "run", { command: `${links}; mkfifo TOOLS.md` }, who)).toBe("(no output)");
    for (const path of ["out/a.md", "USER.md", "AGENTS.md"]) {
      for (const tool of ["read", "send_file"]) expect(await use(chat, tool, { path }, who)).toMatch(/^Error/);
      expect(await use(chat, "write", { path, content: "x", append: true }, who)).toMatch(/^Error/);
    }
    expect(await use(chat, "memory_search", { query: "zeppelin" }, who)).toBe("There are no notes yet.");
  }
  expect(chat.model.requests.map(sentIn).join()).not.toContain("SECRET");
  expect(readFileSync(join(outside, "a.md"), "utf8")).toBe(OUTSIDE["outside/a.md"]);
});

test("a link at the workspace's skills shows a private space nothing outside", async () => {
  const { sh, use, folder, workspace } = await sandbox({ files: OUTSIDE });
  symlinkSync(join(folder, "outside"), join(workspace, "skills"));
  expect(await sh("ls skills")).toBe("(no output)");
  expect(await use("read", { path: "skills/a.md" })).toContain("outside the files");
});

test("a link at a shared name brings no settings into the prompt, and opens no folder to others", async () => {
  const { use, space, spaceNamed } = await sandbox({
    files: { "workspace/.env": "SECRET", "workspace/a.md": "SECRET" },
  });
  const owner = spaceNamed(null);
  await owner.sh("ln -s .env AGENTS.md; ln -s . SOUL.md");
  expect([readText(space, "AGENTS.md"), readText(owner.space, "AGENTS.md")]).toEqual([undefined, undefined]);
  for (const path of ["AGENTS.md", "SOUL.md", "SOUL.md/a.md"]) expect(await use("read", { path })).toMatch(/^Error/);
});

test("a folder that is swapped for a link after its path was checked is not read", async () => {
  const { folder, root } = await sandbox({ files: OUTSIDE });
  mkdirSync(root, { recursive: true });
  symlinkSync(join(folder, "outside"), join(root, "checked"));
  await expect(openExactly(join(root, "checked/a.md"))).rejects.toMatchObject({ code: "ELOOP" });
});

test("no reader is led out while a command swaps a folder and a link", async () => {
  const { sh, use, space, root, folder } = await sandbox({ files: OUTSIDE });
  writeFiles(root, { "memory/a.md": "plain zeppelin" });
  const stop = new AbortController();
  const swap = `perl -e 'while (1) { rename "memory", "d"; rename "l", "memory"; rename "memory", "l"; rename "d", "memory" }'`;
  const swapping = sh(`ln -s ${folder}/outside l; touch started; ${swap}`, stop.signal).catch(() => "stopped");
  await expect.poll(() => existsSync(join(root, "started"))).toBe(true);

  const readers = [
    () => readText(space, "memory/a.md"),
    () => withFile(space, "memory/a.md", async (file) => `${await bytesOf(file)}`),
    () => entriesIn(space, "memory").map(({ name }) => name),
    () => use("read", { path: "memory/a.md" }),
    () => use("read", { path: "memory" }),
    () => searchNotes(space, "zeppelin", {}),
  ];
  const seen = new Set();
  for (let round = 0; round < 200 || !seen.has('"plain zeppelin"'); round += 1) {
    for (const read of readers)
      seen.add(
        JSON.stringify(
          await nextTick()
            .then(read)
            .catch(() => "refused"),
        ),
      );
    seen.add(await backupOf(root));
  }
  stop.abort();
  expect(await swapping).toBe("stopped");
  expect([...seen].filter((text) => text?.includes("SECRET"))).toEqual([]);
  await use("write", { path: "after.txt", content: "" });
});

test("a write waits for the command, so no link is swapped in under it", async () => {
  const { sh, use, root, folder } = await sandbox({ files: OUTSIDE });
  writeFiles(root, { "d/a.md": "" });
  const running = sh(`touch started; until [ -e go ]; do sleep 0.01; done; rm -r d; ln -s ${folder}/outside d`);
  await expect.poll(() => existsSync(join(root, "started"))).toBe(true);
  const writing = use("write", { path: "d/a.md", content: "x" });
  writeFiles(root, { go: "" });
  expect([await running, await writing]).toEqual(["(no output)", expect.stringContaining("outside the files")]);
});

test("pipes, deep trees and set-id bits do not outlast the command", async () => {
  const { sh, root } = await sandbox();
  await sh(`mkfifo pipe; touch tool; chmod 6755 tool; perl -e 'for (1..900) { mkdir "deeper"; chdir "deeper" }'`);
  expect([existsSync(join(root, "pipe")), statSync(join(root, "tool")).mode & 0o7777]).toEqual([false, 0o755]);
  expect(Number(await sh("find deeper | wc -l"))).toBeLessThanOrEqual(64);
});

test("what a crash leaves untidied stops no reader, writer or backup", async () => {
  const { use, sh, space, root, folder } = await sandbox({ files: { ...OUTSIDE, "outside/big": Buffer.alloc(11e6) } });
  writeFiles(root, { "memory/a.md": "plain zeppelin" });
  const deep = `perl -e 'chdir "memory"; for (1..900) { mkdir "deeper"; chdir "deeper" }'`;
  const script = `mkfifo MEMORY.md; ln -s ${folder}/outside out; ln -s out inbox; ln -s out/a.md memory.md; ${deep}`;
  execFileSync("sh", ["-c", script], { cwd: root });

  try {
    expect(readText(space, "MEMORY.md")).toBeUndefined();
    await expect(withFile(space, "MEMORY.md", bytesOf)).rejects.toThrow("not an ordinary file");
    await expect(writeToInbox(space, "new", Buffer.from("x"))).rejects.toThrow();
    expect(() => mergeStrayMemory(root)).toThrow("nothing was merged");
    expect((await searchNotes(space, "zeppelin", {})).hits).toMatchObject([{ path: "memory/a.md" }]);
    expect(await use("write", { path: "b.txt", content: "x" })).toContain("Wrote");
    expect(await sh("cat b.txt")).toBe("x");
    const backup = await backupOf(root);
    expect([backup.includes("plain zeppelin"), backup.includes("SECRET")]).toEqual([true, false]);
    expect(readdirSync(join(folder, "outside"))).not.toContain("new");
  } finally {
    execFileSync("rm", ["-rf", join(root, "memory")]);
  }
});
