import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { spawnGateway } from "../gateway/support.js";
import { createWorld } from "../support/world.js";
import { FakeScreen } from "./support.js";

/** The built program on a pseudo-terminal, which util-linux's `script` provides. */
function openOnPty(world, command) {
  writeFileSync(join(world.folder, "natter.json"), JSON.stringify(world.config));
  const env = {
    PATH: process.env.PATH,
    HOME: world.folder,
    NATTER_STATE_DIR: world.stateDir,
    NODE: process.execPath,
    GUARD: resolve("test/support/loopback-only.mjs"),
    CLI: resolve("dist/src/cli/main.js"),
  };
  const line = `exec "$NODE" --import "$GUARD" "$CLI" ${command}`;
  const child = spawn("script", ["-qefc", line, "/dev/null"], { cwd: world.folder, env });
  const ended = once(child, "close").then(([code]) => code);
  onTestFinished(() => child.kill() && ended);

  const screen = new FakeScreen();
  child.stdout.setEncoding("utf8").pipe(screen);
  return { ended, type: (keys) => child.stdin.write(keys), shows: (it) => expect.poll(() => screen.text).toMatch(it) };
}

describe.runIf(process.platform === "linux")("on a real terminal", () => {
  test("with no channel, start gives the web link before its prompt, and reminders arrive", async () => {
    const world = await createWorld();
    delete world.config.channels;
    delete world.config.commands;
    const { type, shows, ended } = openOnPty(world, "start");
    await shows(/Open the web app: http:\S+#token=\S+\n.*\n\n›\n {2}mock\/smart/);

    world.model.script.push({ calls: [{ name: "schedule", input: { action: "add", at: "1s", prompt: "tea" } }] });
    type("remind me\r");
    await shows("echo: tea");
    type("\x04");
    expect(await ended).toBe(0);
  });

  test("chat waits for a bot that restarts on another port, and sends what was typed meanwhile", async () => {
    const world = await createWorld();
    const bot = await spawnGateway(world);
    const { type, shows } = openOnPty(world, "chat");
    await shows(/already running.*mock\/smart/s);

    await bot.signal("SIGTERM");
    await shows("reconnecting");
    type("meanwhile\r");
    await spawnGateway(world);
    await shows("› meanwhile\n\necho: meanwhile");
  });
});
