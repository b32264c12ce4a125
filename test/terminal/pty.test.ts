import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, onTestFinished, test } from "vitest";
import { spawnGateway } from "../gateway/support.js";
import { BACKENDS, createWorld } from "../support/world.js";
import { FakeScreen, shellLine, spawnOptions } from "./support.js";

/** The built program on a pseudo-terminal, which util-linux's `script` provides. */
function openOnPty(world, command) {
  const child = spawn("script", ["-qefc", shellLine(command), "/dev/null"], spawnOptions(world));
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

  test.each(BACKENDS)("on %s, chat waits for a bot that moves, and sends what was typed meanwhile", async (backend) => {
    const world = await createWorld({ backend });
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
