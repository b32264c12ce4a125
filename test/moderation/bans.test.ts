import { defineTool } from "natter";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { loadSession } from "../../src/state/sessions/session.js";
import { startGateway } from "../gateway/support.js";
import { spawnIn } from "../support/cli.js";
import { never } from "../support/scratch.js";
import { BACKENDS, createWorld, MEMBER, OWNER } from "../support/world.js";
import { storeOf } from "../usage/support.js";
import { startCommunity } from "./support.js";

const GROUPS = { lobby: { moderators: ["mod"], members: ["ann", "troll"] }, garden: {} };
const inLobby = (from, more) => ({ from, group: "lobby", ...more });

describe("/ban", () => {
  test("an owner's ban is silence everywhere, at no cost, through a restart, until it is lifted", async () => {
    const chat = await startCommunity(GROUPS);
    expect(await chat.say("/ban troll")).toEqual(["test:troll is banned."]);
    await chat.restart();

    for (const group of [undefined, "lobby", "garden"]) {
      expect(await chat.say("hello", { from: "troll", group })).toEqual([]);
      expect(await chat.say("/help", { from: "troll", group })).toEqual([]);
    }
    expect(chat.model.requests).toEqual([]);

    expect(await chat.say("/unban troll")).toEqual(["I lifted the ban on test:troll."]);
    expect(await chat.say("hello", { from: "troll" })).toEqual(["On hello"]);
  });

  test("a ban for a time ends by itself", async () => {
    const chat = await startCommunity(GROUPS);
    expect(await chat.say("/ban troll 1d")).toEqual(["test:troll is banned for 1d."]);
    await chat.advance("23h");
    expect(await chat.say("hello", { from: "troll" })).toEqual([]);
    await chat.advance("2h");
    expect(await chat.say("hello", { from: "troll" })).toEqual(["On hello"]);
  });

  test("a moderator's ban holds only in their group, and they cannot lift an owner's", async () => {
    const chat = await startCommunity(GROUPS);
    expect(await chat.say("/ban troll", inLobby("mod"))).toEqual(["test:troll is banned here."]);
    expect(await chat.say("hello", inLobby("troll", { thread: "7" }))).toEqual([]);
    expect(await chat.say("hello", { from: "troll", group: "garden" })).toEqual(["On hello"]);
    expect(await chat.say("hello", { from: "troll" })).toEqual(["On hello"]);

    await chat.say("/ban troll");
    await chat.say("/unban troll", inLobby("mod"));
    expect(await chat.say("/unban troll", inLobby("mod"))).toEqual(["test:troll has no ban that you can lift."]);
    expect(await chat.say("hello", inLobby("troll"))).toEqual([]);
  });

  test("nobody bans an owner, and only owners and a group's own moderators ban at all", async () => {
    const chat = await startCommunity(GROUPS);
    expect(await chat.say("/ban owner", inLobby("mod"))).toEqual(["You cannot ban an owner, or yourself."]);
    for (const how of [inLobby("ann"), inLobby("guest"), { from: "mod", group: "garden" }, { from: "mod" }]) {
      await chat.say("/ban troll", how);
    }
    for (const group of [undefined, "lobby", "garden"])
      expect(await chat.say("hello", { from: "troll", group })).toEqual(["On hello"]);
    expect((await chat.say("/help", inLobby("ann"))).join()).not.toContain("/ban");
    expect((await chat.say("/help", inLobby("mod"))).join()).toContain("/ban");
  });

  test.each(["/ban", "/ban @troll", "/ban troll soon", "/ban troll 0s"])("%s says how to ban", async (text) => {
    const chat = await startCommunity(GROUPS);
    expect(await chat.say(text)).toEqual([expect.stringContaining("Reply to a person's message with /ban")]);
  });

  test("it ends their running turn and waiting messages, and none of their lines reach the model", async () => {
    const chat = await startCommunity(GROUPS);
    chat.hold();
    await chat.send("spam-running", inLobby("troll"));
    await chat.untilAsked(1);
    await chat.send("spam-aside", inLobby("troll", { addressed: false }));
    await chat.send("a fair aside", inLobby("ann", { addressed: false }));
    await chat.send("spam-waiting", inLobby("troll"));
    await chat.send("help", inLobby("ann"));
    await chat.send("/ban troll", inLobby("mod"));
    await chat.say("spam-later", inLobby("troll", { addressed: false }));
    await chat.say("thanks", inLobby("ann"));

    expect(chat.texts()).toEqual(["test:troll is banned here.", "On help", "On thanks"]);
    expect(chat.lastView()).toContain("a fair aside");
    expect(chat.lastView()).not.toContain("spam");
  });

  test("it ends a turn of theirs that waits for approval", async () => {
    let runs = 0;
    const refund = defineTool({
      name: "refund",
      description: "Refunds.",
      input: z.object({}),
      approver: "sender",
      run: () => String(++runs),
    });
    const chat = await startCommunity(GROUPS, { tools: [refund] });
    chat.model.script.push({ call: "refund" });
    await chat.say("spam-refund", inLobby("troll"));
    expect(chat.sent.at(-1).buttons).not.toEqual([]);
    await chat.say("/ban troll");
    await chat.say("/unban troll");

    expect(await chat.say("hello", inLobby("troll"))).toEqual(["On hello"]);
    expect(chat.lastView()).not.toContain("spam");
    expect(runs).toBe(0);
  });

  test("their jobs do not run", async () => {
    const chat = await startCommunity(GROUPS, { now: "2030-01-01T08:00Z" });
    for (const from of ["troll", "ann"]) {
      chat.model.script.push({
        call: "schedule",
        input: { action: "add", prompt: `for ${from}`, at: "2030-01-01T09:00" },
      });
      await chat.say("remind me", inLobby(from));
    }
    await chat.say("/ban troll", inLobby("mod"));
    const asked = chat.model.requests.length;
    expect(await chat.advance("2h")).toHaveLength(1);
    expect(chat.model.requests).toHaveLength(asked + 1);
    expect(chat.model.requests.at(-1).messages.at(-1).text).toContain("for ann");
  });
});

describe.each(BACKENDS)("an operator, on %s", (backend) => {
  test("bans beside a running bot, lists the ban and lifts it", async () => {
    const bot = await startGateway({ backend });
    const web = await bot.join();
    const person = `telegram:${MEMBER}`;

    await web.call("bans.add", { person, duration: "1d" });
    expect(await bot.say("hello", { from: MEMBER })).toEqual([]);
    expect(await web.call("bans.list", {})).toEqual({ bans: [{ person, where: "*", untilMs: expect.any(Number) }] });

    await web.call("bans.remove", { person });
    expect(await web.call("bans.list", {})).toEqual({ bans: [] });
    expect(await bot.say("hello", { from: MEMBER })).toHaveLength(1);
  });
});

test("a ban from the command line ends a turn in another process, and outlasts the person's erasure", async () => {
  const world = await createWorld({ backend: "redis", config: { channels: { telegram: { groups: { "-100": {} } } } } });
  const processes = ["channels", "worker"].map((role) => spawnIn(world, ["start", "--role", role]));
  for (const { logged } of processes) await expect.poll(() => logged("info").join("\n")).toMatch(/^(Ready|Connected)/m);
  const say = (from, text) => world.telegram.say(from, `@test_bot ${text}`, { chat: { id: -100, type: "supergroup" } });

  world.model.script.push({ text: [never()] });
  say(9, "spam");
  await expect.poll(() => world.model.requests).toHaveLength(1);
  expect((await spawnIn(world, ["ban", "telegram:9"]).ended).code).toBe(0);
  say(MEMBER, "first");
  await expect.poll(() => world.shown(-100)).toEqual([expect.stringContaining("first")]);
  const store = await storeOf(world);
  expect((await loadSession(store, "main:telegram:default:group:-100")).droppedUpToMs).toEqual({});

  expect((await spawnIn(world, ["people", "erase", "telegram:9", "--yes"]).ended).code).toBe(0);
  say(9, "spam again");
  say(MEMBER, "second");
  await expect.poll(() => world.shown(-100).at(-1)).toContain("second");
  expect(JSON.stringify(world.model.requests.slice(1).map(({ body }) => body))).not.toContain("spam");
});

test("the command line bans with no bot running, and names what is wrong", async () => {
  const world = await createWorld();
  const natter = (...args) => spawnIn(world, args).ended;

  expect((await natter("ban", "telegram:7", "--in", "-100")).stdout).toBe("telegram:7 is banned in -100.\n");
  expect((await natter("bans")).stdout).toBe("telegram:7 is banned in -100.\n");
  expect((await natter("unban", "telegram:7")).code).toBe(0);
  expect((await natter("unban", "telegram:7")).stderr).toContain("has no such ban");
  expect((await natter("ban", "telegram:@troll")).stderr).toContain("as in telegram:123");
  expect((await natter("ban", `telegram:${OWNER}`)).stderr).toContain("is an owner");
  expect((await natter("ban", "telegram:7", "--for", "soon")).stderr).toContain("soon");
});
