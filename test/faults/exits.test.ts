import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { spawnCli, spawnIn } from "../support/cli.js";
import { never, scratchFolder } from "../support/scratch.js";
import { createWorld, OWNER } from "../support/world.js";
import { shellLine, spawnOptions } from "../terminal/support.js";

const LIFETIME = new URL("../../dist/src/cli/lifetime.js", import.meta.url);

describe.runIf(process.platform === "linux")("when its terminal closes", () => {
  /** Runs a server on the pseudo-terminal of util-linux's `script`, and notes how it ends. */
  async function hangUpOn(line) {
    const world = await createWorld();
    const noted = (name) =>
      existsSync(join(world.folder, name)) && readFileSync(join(world.folder, name), "utf8").trim();
    // The shell outlives the terminal, and leaves it to the test to pass the signal on.
    const shell = `trap : HUP; sh -c 'echo $$ > pid; ${line}'; echo $? > status`;
    const terminal = spawn("script", ["-qfc", shell, "/dev/null"], spawnOptions(world));
    await expect.poll(() => world.telegram.calls.map(({ method }) => method)).toContain("getUpdates");
    const signal = (name) => process.kill(Number(noted("pid")), name);
    onTestFinished(() => void (noted("status") || signal("SIGKILL")));

    terminal.kill("SIGKILL");
    await once(terminal, "exit");
    signal("SIGHUP");
    return { world, signal, status: () => noted("status") };
  }

  test("a server stops in good order", async () => {
    const { status } = await hangUpOn(shellLine("start"));
    await expect.poll(status).toBe("0");
  });

  test("a server under nohup goes on", async () => {
    const { world, signal, status } = await hangUpOn(shellLine("start").replace("exec", "exec nohup"));
    for (const text of ["one", "two"]) {
      world.telegram.say(OWNER, text);
      await expect.poll(world.shown).toContain(`echo: ${text}`);
    }
    expect(readFileSync(join(world.folder, "nohup.out"), "utf8")).not.toContain("Stopping.");
    signal("SIGTERM");
    await expect.poll(status).toBe("0");
  });
});

test("a server that a second signal ends says so", async () => {
  const world = await createWorld();
  const server = spawnIn(world, ["start", "--grace", "600"]);
  world.model.respond = () => ({ after: never() });
  world.telegram.say(OWNER, "hello");
  await expect.poll(() => world.model.requests).toHaveLength(1);

  // Signals within a second of the first count as that one.
  await expect.poll(() => server.child.kill("SIGTERM"), { interval: 200 }).toBe(false);
  expect(await server.ended).toMatchObject({ code: 1, stderr: expect.stringContaining("second signal") });
});

test("a process whose event loop runs empty says so", async () => {
  const cwd = scratchFolder();
  const script = join(cwd, "hollow.mjs");
  const hollowBot = "{ async start() {}, stopped: new Promise(() => {}) }";
  writeFileSync(script, `import { runUntilStopped } from "${LIFETIME}"; await runUntilStopped(${hollowBot}, {});`);

  const { code, stderr } = await spawnCli([], { cwd, script }).ended;
  expect([code, stderr]).toEqual([1, expect.stringContaining("nothing to wait for")]);
});
