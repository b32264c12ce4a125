import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join as joinPath } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readWhereabouts } from "../../src/server/gateway-files.js";
import { join, spawnGateway } from "../gateway/support.js";
import { spawnIn } from "../support/cli.js";
import { writeFiles } from "../support/scratch.js";
import { BACKENDS, createWorld, MEMBER, STRANGER } from "../support/world.js";
import { shellLine, spawnOptions } from "./support.js";

/** The built program with no terminal. Its input is a pipe that stays open, or with `ignore`, the null device. */
function launch(world, command, input = "pipe") {
  const child = spawn("sh", ["-c", shellLine(command)], { ...spawnOptions(world), stdio: [input] });
  const ended = once(child, "close").then(([code]) => code);
  onTestFinished(() => child.kill("SIGKILL") && ended);

  const run = { child, ended, stdout: "", stderr: "", type: (line) => child.stdin.write(`${line}\n`) };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (run[name] += text));
  return Object.assign(run, { shows: (text) => expect.poll(() => run.stdout).toContain(text) });
}

async function worldWithoutChannels() {
  const world = await createWorld();
  delete world.config.channels;
  delete world.config.commands;
  return world;
}

test("with no channel and no input, as under systemd, start serves the web app and says how to sign in", async () => {
  const world = await worldWithoutChannels();
  const bot = launch(world, "start", "ignore");
  await expect.poll(() => bot.stderr).toContain("The gateway is at");
  expect(bot.stderr).toContain(joinPath(world.stateDir, "gateway.token"));

  const address = readWhereabouts(world.stateDir);
  expect((await fetch(address.url)).status).toBe(200);
  expect((await (await join(address)).say("hi")).markdown).toBe("echo: hi");
  bot.child.kill();
  expect(await bot.ended).toBe(0);
});

test("with no channel, a gateway that cannot open ends the process", async () => {
  const world = await worldWithoutChannels();
  writeFiles(world.stateDir, { "gateway.token": "" });
  const bot = launch(world, "start", "ignore");
  expect([await bot.ended, bot.stderr]).toEqual([1, expect.stringContaining("gateway.token is empty")]);
});

test("a server outlives the reader of what its plugin prints", async () => {
  const world = await createWorld({ config: { plugins: ["./chatty.mjs"] } });
  const plugin = 'export default { name: "Chatty", setup: () => void setInterval(() => console.log("tick"), 10) }';
  writeFiles(world.folder, { "chatty.mjs": plugin });
  const bot = spawnIn(world, ["start"]);
  bot.child.stdout.destroy();

  world.telegram.say(MEMBER, "hi");
  await expect.poll(() => world.shown(MEMBER)).toEqual(["echo: hi"]);
  expect(await bot.signal("SIGTERM")).toMatchObject({ code: 0, stderr: expect.stringContaining("Stopping.") });
});

test.runIf(existsSync("/dev/full"))("a command whose output is lost to a full disk fails, and says so", async () => {
  const run = launch(await createWorld(), "usage --csv > /dev/full", "ignore");
  expect([await run.ended, run.stderr]).toEqual([1, expect.stringContaining("standard output (ENOSPC")]);
});

test("start serves beside a silent pipe too, and answers lines that come late", async () => {
  const bot = launch(await worldWithoutChannels(), "start");
  await expect.poll(() => bot.stderr).toContain("The gateway is at");
  bot.child.stdin.end("one\ntwo\n");
  expect([await bot.ended, bot.stdout]).toEqual([0, "echo: one\n\necho: two\n\n"]);
});

test("a chat masks the token of a channel that it does not connect", async () => {
  const world = await createWorld();
  writeFiles(world.workspace, { "notes.md": `Plums. ${world.telegram.token}` });
  world.model.script.push({ calls: [{ name: "read", input: { path: "notes.md" } }] });
  await spawnIn(world, ["chat"], { input: "read my notes" }).ended;

  const { content } = world.model.requests[1].body.messages.at(-1);
  expect(content).toContain("Plums.");
  expect(content).not.toContain(world.telegram.token);
});

test.each(BACKENDS)(
  "on %s, a chat beside a stopped server has reminders, and takes admin commands",
  async (backend) => {
    const world = await createWorld({ backend, config: { channels: { telegram: { dmPolicy: "pairing" } } } });
    const natter = async (...args) => (await spawnIn(world, args).ended).stdout;
    const server = await spawnGateway(world);
    world.telegram.say(STRANGER, "hello");
    await expect.poll(() => world.shown(STRANGER)).toHaveLength(1);
    await server.signal("SIGTERM");
    const callsBefore = world.telegram.calls.length;

    const chat = launch(world, "chat");
    chat.type("hi");
    await chat.shows("echo: hi");
    const [, code] = /approve (\w{8})/.exec(world.shown(STRANGER)[0]);
    expect(await natter("pairing", "approve", code)).toContain("Approved telegram:9");
    expect(await natter("cron", "add", "lunch", "--at", "1s", "--to", `telegram:${MEMBER}`)).toContain(
      "for telegram:2",
    );
    expect(await natter("cron", "add", "bills", "--at", "1h")).toContain("for telegram:1");

    world.model.script.push({ calls: [{ name: "schedule", input: { action: "add", at: "1s", prompt: "tea" } }] });
    chat.type("remind me");
    await chat.shows("echo: tea");
    chat.child.stdin.end();
    expect(await chat.ended).toBe(0);
    expect(world.model.requests.map(({ said }) => said)).not.toContain("lunch");
    expect(world.telegram.calls).toHaveLength(callsBefore);

    await spawnGateway(world);
    await expect.poll(() => world.shown(MEMBER)).toEqual(["echo: lunch"]);
    await expect.poll(() => world.shown(STRANGER).at(-1)).toContain("You are approved");
  },
);
