import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { prepareSetup } from "../../src/app/setup/prepare.js";
import { writeBackup } from "../../src/cli/transfer/backup.js";
import { restoreBackup } from "../../src/cli/transfer/restore.js";
import { openBackend } from "../../src/storage/open.js";
import { runCli } from "../support/cli.js";
import { startRedis } from "../support/redis.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { BACKENDS } from "../support/world.js";

const log = { debug() {}, info() {}, warn() {}, error() {} };
const script = fileURLToPath(new URL("kill-at.mjs", import.meta.url));
const LONGEST_PATH = process.platform === "darwin" ? 1023 : 4095;

async function newBot(kind, { stateName = ".natter", workspace } = {}) {
  const home = scratchFolder();
  const redis = kind === "redis" ? await startRedis() : undefined;
  const stateDir = join(home, stateName);
  const config = { queue: { redisUrl: redis?.url }, agents: { defaults: { workspace } } };
  const { value: setup } = prepareSetup({ config, plugins: [], channels: [], stateDir, home, env: {} });
  const folder = setup.agents.default.workspace;

  async function running(work) {
    const { store, close } = await openBackend(setup, { log, exclusive: true });
    return work(store).finally(close);
  }
  const read = (name) => (fs.statSync(name).isFile() ? fs.readFileSync(name, "utf8") : "folder");
  return {
    setup,
    log,
    redis,
    stateDir,
    workspace: folder,
    backup: join(home, "backup.gz"),
    note: (value) => running((store) => store.commit({ changes: [{ op: "append", log: "l", values: [value] }] })),
    /** The stored log and the workspace, as a bot that starts now finds them. */
    found: () =>
      running(async (store) => ({
        stored: await store.range("l"),
        files: Object.fromEntries(
          fs.readdirSync(folder, { recursive: true }).map((name) => [name, read(join(folder, name))]),
        ),
        leftovers: [fs.existsSync(join(stateDir, "restore.partial")), redis?.ask("keys", "natter:staged:*") ?? ""],
      })),
    cli: (args, env) => runCli(args, { cwd: home, script, env: { ...(redis && { REDIS_URL: redis.url }), ...env } }),
  };
}

const THEN = { "a.md": "a then", "b.md": "b then", gone: "folder", "gone/c.md": "c then" };
const NOW = { "a.md": "a now", "b.md": "b now" };
const RESTORED = { stored: ["then"], files: THEN, leftovers: [false, ""] };
const UNCHANGED = { stored: ["then", "now"], files: NOW, leftovers: [false, ""] };

/** A bot that has gone on since its backup. */
async function changedBot(kind, options) {
  const bot = await newBot(kind, options);
  const { gone: _, ...files } = THEN;
  await bot.note("then");
  writeFiles(bot.workspace, files);
  await writeBackup(bot, bot.backup);
  await bot.note("now");
  fs.rmSync(join(bot.workspace, "gone"), { recursive: true });
  writeFiles(bot.workspace, NOW);
  return bot;
}

describe.each(BACKENDS)("a restore on %s", (kind) => {
  test.each([
    ["once all is staged", { KILL_BEFORE: "plan.json" }, UNCHANGED],
    ["between taking a file away and putting its successor there", { KILL_BEFORE: "b.md" }, UNCHANGED],
    ["with the files in place", { KILL_AFTER: "c.md" }, UNCHANGED],
    ["just after it took effect", { KILL_BEFORE: "store.json" }, RESTORED],
  ])("that is killed %s leaves all or nothing", async (_, env, outcome) => {
    const bot = await changedBot(kind);
    expect(await bot.cli(["restore", bot.backup, "--replace"], env)).toMatchObject({ code: null });
    await expect.poll(() => bot.found()).toEqual(outcome);
  });

  test("that was killed is not backed up half done, and can be run again", async () => {
    const bot = await changedBot(kind);
    await bot.cli(["restore", bot.backup, "--replace"], { KILL_AFTER: "a.md" });
    await expect(writeBackup(bot, `${bot.backup}.2`)).rejects.toThrow("has not finished");
    await restoreBackup(bot, bot.backup, { replace: true });
    expect(await bot.found()).toEqual(RESTORED);
  });

  test("that cannot put its last file in place changes nothing", async () => {
    const bot = await changedBot(kind);
    const failure = { code: 1, stderr: expect.stringMatching(/^Cannot restore .*ENOSPC/) };
    expect(await bot.cli(["restore", bot.backup, "--replace"], { FAIL_AT: "c.md" })).toMatchObject(failure);
    expect(fs.readFileSync(join(bot.workspace, "a.md"), "utf8")).toBe("a now");
    expect(await bot.found()).toEqual(UNCHANGED);
  });

  test("takes a file at the longest path, and sets it aside where the folder's own path has grown", async () => {
    const bot = await newBot(kind);
    let folder = join(bot.stateDir, "spaces");
    while (folder.length < LONGEST_PATH - 250) folder = join(folder, "a".repeat(20));
    const file = join(folder, "b".repeat(LONGEST_PATH - folder.length - 3), "n");
    expect(file).toHaveLength(LONGEST_PATH);
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, "deep");
    await bot.note("then");
    await writeBackup(bot, bot.backup);

    fs.writeFileSync(file, "changed");
    expect(await restoreBackup(bot, bot.backup, { replace: true })).not.toHaveProperty("setAside");
    expect(fs.readFileSync(file, "utf8")).toBe("deep");

    const moved = await newBot(kind, { stateName: "a-state-folder-with-a-longer-name" });
    expect(await restoreBackup(moved, bot.backup, {})).toMatchObject({ files: 1, setAside: 1, tally: { log: 1 } });
    const aside = join(moved.stateDir, "long-paths");
    const texts = fs.readdirSync(aside).map((name) => fs.readFileSync(join(aside, name), "utf8"));
    expect(texts).toEqual(["deep", `state${file.slice(bot.stateDir.length)}\n`]);
    expect(await writeBackup(moved, moved.backup)).toMatchObject({ files: 2 });
  });
});

test("a restore into a Redis that has no room for it changes nothing", async () => {
  const bot = await changedBot("redis");
  bot.redis.ask("config", "set", "maxmemory", "1");
  await expect(restoreBackup(bot, bot.backup, { replace: true })).rejects.toThrow("Raise its maxmemory");
  expect(await bot.found()).toEqual(UNCHANGED);
});

test.runIf(fs.existsSync("/dev/shm"))("a workspace on another volume is restored, or put back", async () => {
  const workspace = fs.mkdtempSync("/dev/shm/natter-");
  onTestFinished(() => fs.rmSync(workspace, { recursive: true }));
  const bot = await changedBot("embedded", { workspace });
  const config = join(dirname(bot.backup), "natter.json");
  fs.writeFileSync(config, JSON.stringify({ agents: { defaults: { workspace } } }));

  for (const fault of [{ FAIL_AT: "b.md" }, { READ_ONLY: "b.md" }]) {
    const failure = { code: 1, stderr: expect.stringMatching(/^Cannot restore/) };
    expect(await bot.cli(["restore", bot.backup, "--replace"], fault)).toMatchObject(failure);
    expect(await bot.found()).toEqual(UNCHANGED);
  }
  await restoreBackup(bot, bot.backup, { replace: true });
  expect(await bot.found()).toEqual(RESTORED);
});
