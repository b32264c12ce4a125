import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { MB, sandbox, sleeper } from "./support.js";

/** Holds about this much memory, and waits. */
const hold = (megabytes) => `perl -e 'vec($x, ${megabytes * MB}, 8) = 1; sleep'`;
const many = (count, command) => `for i in $(seq ${count}); do ${command} & done; wait`;

test("a command's output, status and files come back, and nothing that it started is left", async () => {
  const { sh, root } = await sandbox();
  const { command, count } = sleeper();
  expect(await sh(`setsid ${command} & echo سلام > a.txt; cat a.txt; cat; echo oops >&2`)).toBe("سلام\noops\n");
  expect([readFileSync(join(root, "a.txt"), "utf8"), count()]).toEqual(["سلام\n", 0]);
  expect(await sh("echo why; exit 3")).toBe("Error: Ended with status 3.\nwhy");
});

test("time", async () => {
  const { sh } = await sandbox({ timeoutSeconds: 1 });
  const { command, count } = sleeper();
  expect(await sh(`trap '' TERM; setsid ${command} & ${command}`)).toBe("Error: Killed, as it ran for 1 s.");
  expect(count()).toBe(0);
});

test("memory: of one process, of several together, and with files in /tmp", async () => {
  const { sh } = await sandbox({ maxMemoryBytes: 50 * MB });
  expect(await sh(hold(80))).toMatch(/Out of memory/i);
  expect(await sh(many(4, hold(20)))).toContain("more than 50000000 bytes of memory");
  expect(await sh("head -c 60000000 /dev/zero > /tmp/a; sleep 999")).toContain("bytes of memory");
});

test("processes", async () => {
  const { sh } = await sandbox({ maxProcesses: 10 });
  const { command, count } = sleeper();
  expect(await sh(many(30, command))).toMatch(/more than 10 processes|fork/);
  expect(count()).toBe(0);
});

test("output: the start and the end are kept, and a flood is ended", async () => {
  const { sh } = await sandbox();
  expect(await sh("seq 100000")).toMatch(/^1\n2\n.*characters left out.*\n100000\n$/s);
  const flood = await sh("yes");
  expect(flood).toContain("printed more than");
  expect(flood.length).toBeLessThanOrEqual(16_000);
});

test.each([
  ["one file", "head -c 3000000 /dev/zero > big"],
  ["a sparse file", "truncate -s 3000000 big"],
  ["an old file", "head -c 3000000 /dev/zero >> old.txt"],
  ["many empty files", "mkdir d; mv old.txt d/; cd d; seq 600 | xargs touch; mv old.txt .."],
  ["a deleted file", "exec 7> gone; rm gone; head -c 3000000 /dev/zero >&7; sleep 999"],
  ["names that are not UTF-8", `head -c 3000000 /dev/zero > "$(printf '\\377')"`],
])("disk: a private space is left within its size, with what it held, after %s", async (_, command) => {
  const { sh, root } = await sandbox({ maxSpaceBytes: MB });
  writeFiles(root, { "old.txt": "kept", "inbox/received.bin": Buffer.alloc(2 * MB) });
  expect(await sh("head -c 500000 /dev/zero > fits")).toBe("(no output)");

  expect(await sh(command)).toMatch(/size limit|has room for/);
  const [bytes, entries] = (await sh("du -sb --exclude=inbox . | cut -f1; find . | wc -l")).split("\n").map(Number);
  expect(bytes).toBeLessThanOrEqual(MB);
  expect(entries).toBeLessThan(MB / 4096);
  expect(statSync(join(root, "fits")).size).toBe(500_000);
  expect(await sh("find . -name old.txt | xargs cat")).toBe("kept");
});

test("disk: in the workspace, one file, /tmp and what one command adds are bounded", async () => {
  const { sh, root } = (await sandbox({ maxDiskBytes: MB })).spaceNamed(null);
  await sh("head -c 3000000 /dev/zero > one");
  expect(statSync(join(root, "one")).size).toBe(MB);
  expect(await sh("for i in 1 2; do head -c 900000 /dev/zero > /tmp/$i; done")).toContain("No space left");
  expect(await sh("for i in 1 2; do head -c 900000 /dev/zero > $i; done; sleep 999")).toContain("has room for");
  expect(await sh("touch /a /dev/a /etc/a 2>&1 | grep -c Read-only")).toBe("3\n");
});

test("disk: a workspace that commands have filled is read-only to them, until room is made", async () => {
  const { sh, root } = (await sandbox({ maxWorkspaceBytes: MB })).spaceNamed(null);
  for (const name of ["a", "b"]) expect(await sh(`head -c 600000 /dev/zero > ${name}`)).toBe("(no output)");
  expect(await sh("echo x > a || mkdir c")).toContain("maxWorkspaceBytes");
  expect(await sh("cp a /tmp; wc -c < /tmp/a; test -e c || echo none")).toBe("600000\nnone\n");

  rmSync(join(root, "b"));
  expect(await sh("mkdir c")).toBe("(no output)");
});

test("only so many run at once, and one space takes one slot", async () => {
  const { spaceNamed } = await sandbox({ maxConcurrent: 2 });
  const { command, count } = sleeper();
  const [a, b, c] = ["a", "b", "c"].map((name) => spaceNamed(name));
  const stops = [a, a, b].map((space) => {
    const stop = new AbortController();
    space.sh(command, stop.signal).catch(() => {});
    return stop;
  });
  await expect.poll(count).toBe(2);

  const third = c.sh("echo ran");
  // A space of another sandbox has run a whole command meanwhile.
  await (await sandbox()).sh("true");
  expect([existsSync(c.root), count()]).toEqual([false, 2]);
  stops[2].abort();
  expect(await third).toBe("ran\n");
  for (const stop of stops) stop.abort();
  await expect.poll(count).toBe(0);
});

test("as an ordinary user, it works, is bounded, and leaves no closed folder", async () => {
  const folder = scratchFolder({ "workspace/skills/a/SKILL.md": "steps" });
  chmodSync(folder, 0o777);
  const commands = [
    "cat skills/a/SKILL.md",
    many(30, "sleep 999"),
    many(4, hold(40)),
    "mkdir -p a/b; head -c 2000000 /dev/zero > a/b/big; chmod 0 a/b a .",
    "touch c; chmod 0 c",
    "cat c; ls a/b",
  ];
  const script = fileURLToPath(new URL("as-user.mjs", import.meta.url));
  const { stdout, stderr } = await runCli([folder, ...commands], { cwd: folder, script });
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toEqual([
    "works",
    "steps",
    expect.stringContaining("fork"),
    expect.stringContaining("bytes of memory"),
    expect.stringContaining("size limit"),
    "(no output)",
    "(no output)",
  ]);
  expect(readdirSync(join(folder, "state/spaces/mine/a/b"))).toEqual([]);
});
