import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { runCli, spawnIn } from "../support/cli.js";
import { latch, never, scratchFolder } from "../support/scratch.js";
import { BACKENDS, createWorld, MEMBER, STRANGER } from "../support/world.js";

const untilConnected = (bot) => expect.poll(() => bot.logged("info")).toContain("Connected.");

test("with nothing configured, start chats on the labelled demo, where every directive can be tried", async () => {
  const input = "/v on /reasoning on /usage tokens /trace on /fast on\r\n\r\nhello \x1b[2J\r\n/whoami";
  const { code, stdout, stderr } = await runCli(["start"], { cwd: scratchFolder(), input, env: { TZ: "" } });

  expect(code).toBe(0);
  expect(stderr).toMatch(/demo model.*\n.*NATTER_MODEL.*\n.*TELEGRAM_BOT_TOKEN.*\n\n$/);
  expect(stdout).toMatch(
    /Fast mode enabled\.\n\n📖 Read: \.\nThinking\n.*\[Demo model, not an AI\] You said: “hello .*Usage: [\d.]+k? in .*🔎 Demo: .*Role: owner\n\n$/s,
  );
  expect(stdout).not.toContain("\x1b");
});

test("chat answers piped lines in order on the configured model, and remembers them", async () => {
  const world = await createWorld();
  expect(await spawnIn(world, ["chat"], { input: "one\n/think high\ntwo\n" }).ended).toMatchObject({
    code: 0,
    stdout: "echo: one\n\nThinking level set to high.\n\necho: two\n\n",
  });
  await spawnIn(world, ["chat"], { input: "three" }).ended;
  expect(world.model.requests.at(-1).body.messages).toHaveLength(6);
  expect(world.telegram.calls).toEqual([]);
});

test("a bad configuration gives one message and no stack", async () => {
  const cwd = scratchFolder({ "natter.json5": "{ agnets: {} }" });
  expect(await runCli(["start"], { cwd })).toEqual({
    code: 1,
    stdout: "",
    stderr: `${cwd}/natter.json5 has a problem:\n  - agnets: unknown key. Did you mean "agents"?\n`,
  });
});

test("a bad token gives one message, and ends the process only when no channel is left", async () => {
  const wrong = "1:a-token-that-telegram-does-not-know";
  const alone = await createWorld({ config: { channels: { telegram: { botToken: wrong } } } });
  const failed = spawnIn(alone, ["start"]);
  expect((await failed.ended).code).toBe(1);
  expect(failed.logged("error")).toEqual([expect.stringContaining("Telegram refused the bot token")]);
  expect(failed.stderr).not.toContain(wrong);

  const world = await createWorld({ config: { channels: { telegram: { accounts: { bad: { botToken: wrong } } } } } });
  const bot = spawnIn(world, ["start"]);
  await expect.poll(() => bot.logged("error")).toHaveLength(1);
  world.telegram.say(MEMBER, "hi");
  await expect.poll(() => world.shown(MEMBER)).toEqual(["echo: hi"]);
});

test("a second process on the same state gives one message, and the first goes on", async () => {
  const world = await createWorld();
  await untilConnected(spawnIn(world, ["start"]));

  expect(await spawnIn(world, ["start"]).ended).toMatchObject({
    code: 1,
    stderr: `Another Natter is already running on ${world.stateDir}. Stop it first, or give this one its own --state-dir.\n`,
  });
  world.telegram.say(MEMBER, "hi");
  await expect.poll(() => world.shown(MEMBER)).toEqual(["echo: hi"]);
});

// A limit on file size makes the kernel refuse writes as a full disk does, and needs no root.
test.runIf(process.platform === "linux")("a full disk gives one message, and nothing is lost or repeated", async () => {
  const world = await createWorld();
  const bot = spawnIn(world, ["start"]);
  const limitFiles = (size) =>
    expect(spawnSync("prlimit", [`--pid=${bot.child.pid}`, `--fsize=${size}:`]).status).toBe(0);
  const release = latch();
  world.model.script.push({ after: release, text: "Paid for." });
  world.telegram.say(MEMBER, "accepted");
  await expect.poll(() => [world.model.requests.length, world.telegram.unconfirmedCount]).toEqual([1, 0]);

  limitFiles(0);
  release.open();
  world.telegram.say(MEMBER, "sent meanwhile");
  await expect.poll(() => bot.logged("error")).toHaveLength(1);
  expect(world.telegram.unconfirmedCount).toBe(1);

  limitFiles("unlimited");
  await expect.poll(() => world.shown(MEMBER)).toEqual(["Paid for.", "echo: sent meanwhile"]);
  expect(bot.logged("error")).toEqual([expect.stringMatching(/^The disk that holds .* is full/)]);
});

describe.each(BACKENDS)("on the %s backend", (backend) => {
  test("a stranger gets one code and no model, until an owner approves it", async () => {
    const config = { channels: { telegram: { dmPolicy: "pairing" } }, commands: { ownerAllowFrom: [] } };
    const world = await createWorld({ backend, config });
    const bot = spawnIn(world, ["start"]);
    const pairing = (...args) => spawnIn(world, ["pairing", ...args]).ended;
    const sayAndConfirm = async (text) => {
      world.telegram.say(STRANGER, text);
      await expect.poll(() => world.telegram.unconfirmedCount).toBe(0);
    };

    await sayAndConfirm("hello");
    await sayAndConfirm("/help");
    await expect.poll(() => world.shown(STRANGER)).toHaveLength(1);
    const [, code] = /natter pairing approve (\w{8})\n/.exec(world.shown(STRANGER)[0]);
    expect(bot.logged("info")).toContainEqual(expect.stringContaining("no owner yet"));
    expect((await pairing()).stdout).toContain(`${code}  telegram:9 (User9)`);
    expect(await pairing("approve", "WRONG")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("No open request"),
    });

    expect((await pairing("approve", code.toLowerCase(), "--owner")).stdout).toBe(
      "Approved telegram:9 (User9) as an owner.\n",
    );
    await sayAndConfirm("/whoami");
    await expect
      .poll(() => world.shown(STRANGER).slice(1))
      .toEqual(["You are approved. Send me a message.", "Your id: telegram:9\nRole: owner"]);

    await pairing("revoke", "telegram:9");
    await sayAndConfirm("still there?");
    await expect.poll(() => world.shown(STRANGER)[3]).toContain("I do not know you yet");
    expect(world.model.requests).toEqual([]);
  });

  test("SIGTERM lets a quick turn finish, leaves a slow one for the next start, and exits cleanly", async () => {
    const world = await createWorld({ backend });
    const release = latch();
    world.model.respond = ({ said }) => ({ after: said === "quick" ? release : never(), text: "Quick." });
    const bot = spawnIn(world, ["start"]);
    world.telegram.say(1, "quick");
    world.telegram.say(MEMBER, "slow");
    await expect.poll(() => world.model.requests.length).toBe(2);

    const ended = bot.signal("SIGTERM");
    release.open();
    expect((await ended).code).toBe(0);
    expect([world.shown(), world.shown(MEMBER), bot.logged("error")]).toEqual([["Quick."], [], []]);

    world.model.respond = () => ({ text: "Resumed." });
    spawnIn(world, ["start"]);
    await expect.poll(() => world.shown(MEMBER)).toEqual(["Resumed."]);
  });
});
