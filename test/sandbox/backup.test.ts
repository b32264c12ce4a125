import { execFileSync } from "node:child_process";
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { despiteCommands } from "../../src/cli/transfer/closed.js";
import { spawnIn } from "../support/cli.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { createWorld, MEMBER } from "../support/world.js";
import { call } from "../tools/support.js";
import { closeUp, onlySpaceIn, usersWorld } from "./ordinary-user.js";
import { sleeper } from "./support.js";

test.each(["runs", "was cut short by a crash"])(
  "an ordinary user's backup holds what a command has closed, if that command %s",
  async (when) => {
    const { world, asUser } = await usersWorld();
    const { command, count } = sleeper();
    world.model.script.push(call("run", { command: `mkdir -p a/b; echo plums > a/b/c; ln -s c a/b/d; ${command}` }));
    const bot = asUser("start");
    world.telegram.say(MEMBER, "go");
    await expect.poll(count).toBe(1);
    if (when === "runs") bot.child.kill("SIGSTOP");
    else await bot.signal("SIGKILL");
    closeUp(onlySpaceIn(world.stateDir));

    const archive = join(world.folder, "backup.gz");
    expect(await asUser("backup", archive).ended).toMatchObject({ code: 0, stderr: "" });
    const elsewhere = await createWorld();
    expect(await spawnIn(elsewhere, ["restore", archive]).ended).toMatchObject({ code: 0 });
    const restored = execFileSync("sh", ["-c", "cat spaces/*/a/b/d"], { cwd: elsewhere.stateDir, encoding: "utf8" });
    expect(restored).toBe("plums\n");
  },
);

test("a folder that no command has closed stays closed, and stops the backup", async () => {
  const { world, asUser, handOver } = await usersWorld();
  writeFiles(world.workspace, { "locked/a": "" });
  handOver();
  chmodSync(join(world.workspace, "locked"), 0);
  const { command, count } = sleeper();
  world.model.script.push(call("run", { command }));
  asUser("start");
  world.telegram.say(MEMBER, "go");
  await expect.poll(count).toBe(1);

  const archive = join(world.folder, "backup.gz");
  expect(await asUser("backup", archive).ended).toMatchObject({ code: 1, stderr: expect.stringContaining("locked") });
  expect(existsSync(archive)).toBe(false);
});

test("what a command keeps closing is left out and reported", async () => {
  const stateDir = scratchFolder({ "untidy/mine": "", "spaces/mine/a": "" });
  const [file, leftOut] = [join(stateDir, "spaces/mine/a"), []];
  const insist = despiteCommands(stateDir, (path) => leftOut.push(path));
  const denied = Object.assign(new Error("Permission denied."), { code: "EACCES" });
  expect(await insist(stateDir, file, () => Promise.reject(denied))).toBeUndefined();
  expect(leftOut).toEqual([file]);
});
