import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MAX_REACHABLE_DEPTH } from "../../src/agent/space/space.js";
import { markUntidy } from "../../src/agent/tools/run/recovery.js";
import { MEMBER, OWNER } from "../support/world.js";
import { call } from "../tools/support.js";
import { closeUp, onlySpaceIn, usersWorld } from "./ordinary-user.js";
import { sandbox, sleeper } from "./support.js";

const modeOf = (...path) => statSync(join(...path)).mode & 0o777;

test("the next start opens what commands had closed when the bot was killed, and nothing else", async () => {
  const { world, asUser, handOver } = await usersWorld();
  const { workspace, stateDir, model, telegram } = world;
  const deep = join(workspace, "deep/".repeat(MAX_REACHABLE_DEPTH + 1));
  for (const folder of [join(workspace, "locked"), deep]) mkdirSync(folder, { recursive: true });
  execFileSync("mkfifo", [join(workspace, "pipe")]);
  handOver();
  chmodSync(join(workspace, "locked"), 0);

  const { command, count } = sleeper();
  const filling = call("run", { command: `mkdir -p a/b; touch a/b/c; mkfifo p; ${command}` });
  model.respond = ({ body }) => (body.messages.at(-1).role === "user" ? filling : { text: "Back." });
  const first = asUser("start");
  for (const person of [OWNER, MEMBER]) telegram.say(person, "go");
  await expect.poll(count).toBe(2);
  await first.signal("SIGKILL");
  const roots = [workspace, onlySpaceIn(stateDir)];
  for (const root of roots) closeUp(root);

  asUser("start");
  await expect.poll(() => readdirSync(join(stateDir, "untidy"))).toEqual([]);
  for (const root of roots) {
    expect([".", "a", "a/b", "a/b/c"].map((path) => modeOf(root, path))).toEqual([0o700, 0o700, 0o700, 0o400]);
    expect(existsSync(join(root, "p"))).toBe(false);
  }
  const kept = {
    locked: modeOf(workspace, "locked"),
    deep: existsSync(deep),
    pipe: existsSync(join(workspace, "pipe")),
  };
  expect(kept).toEqual({ locked: 0, deep: true, pipe: true });
});

test("a worker that lives on does so before its next command in that space", async () => {
  const { sh, space, root } = await sandbox();
  markUntidy(space);
  mkdirSync(join(root, "a"), { recursive: true });
  chmodSync(join(root, "a"), 0);
  expect(await sh("touch a/b")).toBe("(no output)");
  expect(existsSync(space.untidyMark)).toBe(false);
});
