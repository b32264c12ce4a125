import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { defineTool } from "natter";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { startBot } from "../support/bot.js";
import { spawnIn } from "../support/cli.js";
import { latch } from "../support/scratch.js";
import { BACKENDS, createWorld, MEMBER, OWNER } from "../support/world.js";
import { call, offered, results } from "./support.js";

const NOT_ALLOWED = "You are not allowed to use that here.";
const NONE_WAITING = "Nothing is waiting for approval.";
const REQUEST = expect.stringContaining("Exec needs your approval");

const exec = (command) => call("exec", { command });
const note = (word) => exec(`echo ${word} >> ran`);
const ran = ({ workspace }) => (existsSync(join(workspace, "ran")) ? readFileSync(join(workspace, "ran"), "utf8") : "");

/** Resolves with the request, as the chat shows it. */
async function parkOn(chat, ...script) {
  chat.model.script.push(...script);
  expect(await chat.say("go")).toEqual([expect.stringContaining("needs your approval")]);
  return chat.telegram.chat(OWNER).at(-1);
}

describe.each(BACKENDS)("on %s", (backend) => {
  test("a member's request goes to the owner's chat, and `natter sessions show` says who decided", async () => {
    const pay = defineTool({
      name: "pay",
      description: "Pay.",
      input: z.object({}),
      approver: "owner",
      run: () => "Paid.",
    });
    const chat = await startBot({ backend, tools: [pay] });
    chat.model.script.push(call("pay", {}));
    expect(await chat.say("go", { from: MEMBER })).toEqual([expect.stringContaining("needs an owner's approval")]);
    await expect.poll(chat.shown).toEqual([expect.stringContaining(`Asked by telegram:${MEMBER}`)]);

    const [request] = chat.telegram.chat(OWNER);
    chat.telegram.press(OWNER, request, request.buttons[0].callback_data);
    await expect.poll(() => chat.shown(MEMBER)).toContain("echo: go");
    await expect.poll(() => chat.telegram.chat(OWNER)[0].buttons).toEqual([]);

    const { stdout } = await spawnIn(chat, ["sessions", "show", `main:telegram:default:direct:${MEMBER}`]).ended;
    expect(stdout).toContain(`pay (approved by telegram:${OWNER}): Paid.`);
  });

  test("a command waits for its button through a restart, and then runs once", async () => {
    const chat = await startBot({ backend });
    await chat.say("/v on");
    const request = await parkOn(chat, note("one"));
    expect(request.buttons.map(({ text }) => text)).toEqual(["Approve", "Deny"]);
    await chat.restart();
    expect(ran(chat)).toBe("");

    for (const _ of [1, 2]) chat.telegram.press(OWNER, request, request.buttons[0].callback_data);
    const after = ["Approved.", NONE_WAITING, "🛠️ Exec: print text", "echo: go"];
    await expect.poll(() => chat.shown().slice(2).sort()).toEqual(after.sort());
    expect([ran(chat), chat.model.requests.length]).toEqual(["one\n", 2]);
  });

  test("a parked turn holds no slot: others are answered, commands work, and later messages wait", async () => {
    const chat = await startBot({ backend, config: { agents: { defaults: { maxConcurrent: 1 } } } });
    await parkOn(chat, note("one"));

    expect(await chat.say("hi", { from: MEMBER })).toEqual(["echo: hi"]);
    expect(await chat.say("/think high")).toEqual(["Thinking level set to high."]);
    expect(await chat.say("later")).toEqual([expect.stringContaining("I will answer that after request")]);
    expect(await chat.say("/deny")).toEqual(["Denied.", "echo: go", "echo: later"]);
    expect([ran(chat), results(chat)]).toEqual(["", [expect.stringContaining("the owner denied it")]]);
  });
});

test("an approval is for one call, and an old button answers no later one", async () => {
  const chat = await startBot();
  const [first] = (await parkOn(chat, { calls: [...note("one").calls, ...note("two").calls] })).buttons;
  expect(await chat.say("/approve")).toEqual(["Approved.", expect.stringMatching(/echo two >> ran$/)]);
  expect(await chat.say(first.callback_data)).toEqual([expect.stringContaining("not the request")]);
  expect(ran(chat)).toBe("one\n");
});

test("only an owner answers, in the chat that asked, and not by a forwarded message", async () => {
  const chat = await startBot({ config: { channels: { telegram: { groups: { "-1": {} } } } } });
  const command = (await parkOn(chat, note("one"))).buttons[0].callback_data;

  expect(await chat.say(command, { from: MEMBER })).toEqual([NOT_ALLOWED]);
  expect(await chat.say(`@test_bot ${command}`, { chat: { id: -1, type: "group" } })).toEqual([NONE_WAITING]);
  const forward_origin = { type: "hidden_user", sender_user_name: "x", date: 1 };
  expect(await chat.say(command, { forward_origin })).toEqual([expect.stringContaining("I will answer that after")]);
  expect(ran(chat)).toBe("");
});

test("the request shows the whole command, with what would be invisible spelled out", async () => {
  const chat = await startBot();
  const command = `echo ${"*a_ ".repeat(1500)}x://me:$(id)@host\necho \u202Eb\r`;
  chat.model.script.push(exec(command));
  const pieces = await chat.say("go");

  expect(pieces.join("").match(/\*a_/g)).toHaveLength(1500);
  expect(pieces.at(-1)).toContain("x://me:$(id)@host\necho ⟨U+202E⟩b⟨U+000D⟩");
  expect(chat.telegram.chat(OWNER).at(-1).buttons).toHaveLength(2);
});

test("/stop, and a message under /queue interrupt, end a parked turn for good", async () => {
  const chat = await startBot();
  await parkOn(chat, note("one"));
  expect(await chat.say("/stop")).toEqual(["Stopped."]);
  expect(await chat.say("/approve")).toEqual([NONE_WAITING]);

  await chat.say("/queue interrupt");
  await parkOn(chat, note("two"));
  expect(await chat.say("never mind")).toEqual(["echo: never mind"]);
  expect([await chat.say("/approve"), ran(chat)]).toEqual([[NONE_WAITING], ""]);
});

test("a request expires, also while the bot is down, and the chat goes on", async () => {
  const chat = await startBot({ config: { tools: { approvalTimeoutSeconds: 0.5 } } });
  chat.model.script.push(note("one"));
  await chat.say("go");
  await chat.stop();
  await sleep(500);
  await chat.restart();

  await expect.poll(() => chat.shown()).toEqual([REQUEST, expect.stringContaining("expired")]);
  expect(await chat.say("/approve")).toEqual([NONE_WAITING]);
  expect([await chat.say("next"), ran(chat)]).toEqual([["echo: next"], ""]);
});

test("the turn's clock does not run while it is parked", async () => {
  const chat = await startBot({ config: { agents: { defaults: { timeoutSeconds: 3 } } } });
  await parkOn(chat, note("one"));
  await sleep(3000);
  expect(await chat.say("/approve")).toEqual(["Approved.", "echo: go"]);
});

test("one process takes the answer, and a worker that did not ask runs the command", async () => {
  const world = await createWorld({ backend: "redis" });
  spawnIn(world, ["start", "--role", "channels"]);
  const asker = spawnIn(world, ["start", "--role", "worker"]);
  world.model.script.push(note("one"));
  world.telegram.say(OWNER, "go");
  await expect.poll(() => world.shown()).toEqual([REQUEST]);

  await asker.signal("SIGTERM");
  spawnIn(world, ["start", "--role", "worker"]);
  world.telegram.say(OWNER, "/approve");
  await expect.poll(() => world.shown()).toEqual([REQUEST, "Approved.", "echo: go"]);
  expect(ran(world)).toBe("one\n");
});

test("an allowlisted command runs at once, and asks with anything chained to it", async () => {
  const chat = await startBot({ config: { tools: { exec: { allow: ["echo *"] } } } });
  chat.model.script.push(exec("echo hello"));
  expect([await chat.say("go"), results(chat)]).toEqual([["echo: go"], ["hello\n"]]);
  await parkOn(chat, exec("echo hello; touch ran"));
});

test("any tool can ask, /elevated full does not excuse it, and a member's call waits for the owner", async () => {
  const paid = [];
  const refund = defineTool({
    name: "refund",
    description: "For a test.",
    input: z.object({ amount: z.number() }),
    needsApproval: ({ amount }) => amount > 10,
    run: ({ amount }) => paid.push(amount),
  });
  const chat = await startBot({ tools: [refund], config: { agents: { defaults: { elevatedDefault: "full" } } } });
  const request = await parkOn(chat, call("refund", { amount: 5 }), call("refund", { amount: 50 }));
  expect(request.text).toMatch(/Refund needs your approval.*\{"amount":50\}/s);
  await chat.say("/approve");

  chat.model.script.push(call("refund", { amount: 99 }));
  expect(await chat.say("go", { from: MEMBER })).toEqual([expect.stringContaining("needs an owner's approval")]);
  expect(paid).toEqual([5, 50]);

  await expect.poll(() => chat.shown().at(-1)).toContain(`Asked by telegram:${MEMBER}`);
  const forMember = chat.telegram.chat(OWNER).at(-1);
  chat.telegram.press(OWNER, forMember, forMember.buttons[0].callback_data);
  await expect.poll(() => chat.shown(MEMBER).at(-1)).toBe("echo: go");
  expect(paid).toEqual([5, 50, 99]);
});

test("`natter agent` does not wait for an approval", async () => {
  const world = await createWorld();
  world.model.script.push(note("one"));
  expect((await spawnIn(world, ["agent", "--message", "go"]).ended).code).toBe(0);
  expect([results(world), ran(world)]).toEqual([[expect.stringContaining("needs the owner's approval")], ""]);
});

test("a job neither waits for an approval nor raises its own level", async () => {
  const chat = await startBot();
  const prompt = "/elevated full tidy up";
  chat.model.script.push(call("schedule", { action: "add", at: "1s", prompt }));
  chat.model.respond = ({ said, body }) =>
    said === prompt && body.messages.at(-1).role === "user" ? note("one") : { text: `done: ${said}` };
  await chat.say("go");

  await expect.poll(() => chat.shown()).toEqual(["done: go", `done: ${prompt}`]);
  expect([results(chat).at(-1), ran(chat)]).toEqual([expect.stringContaining("needs the owner's approval"), ""]);
});

test("a heartbeat that reports to someone else has no exec", async () => {
  const heartbeat = { every: "1s", target: "telegram", to: String(MEMBER), prompt: "check" };
  const chat = await startBot({
    files: { "HEARTBEAT.md": "- check" },
    config: { agents: { defaults: { elevatedDefault: "full", heartbeat } } },
  });
  await chat.untilModelIsAsked();
  expect(offered(chat)).toContain("read");
  expect(offered(chat)).not.toContain("exec");
});

describe("/elevated", () => {
  test("full does not ask, off removes the tool, and on means ask", async () => {
    const chat = await startBot();
    expect(await chat.say("/elevated full")).toEqual(["Elevated mode set to full."]);
    chat.model.script.push(note("one"));
    expect(await chat.say("go")).toEqual(["echo: go"]);

    await chat.say("/elev off");
    await chat.say("go");
    expect(offered(chat)).not.toContain("exec");
    expect(await chat.say("/elevated on")).toEqual(["Elevated mode set to ask."]);
    await parkOn(chat, note("two"));
    expect(ran(chat)).toBe("one\n");
  });

  test("counts only where it opens the message, and then for that turn", async () => {
    const chat = await startBot();
    chat.model.script.push(note("one"));
    expect(await chat.say("/think high /elevated full go")).toEqual(["echo: go"]);

    chat.model.script.push(note("two"));
    expect(await chat.say("sum this up:\n/elevated full run it")).toEqual([REQUEST]);
    expect(chat.lastRequest().said).toBe("sum this up:\n/elevated full run it");
    expect(ran(chat)).toBe("one\n");
  });

  test("is refused from a member, and in a group", async () => {
    const chat = await startBot({ config: { channels: { telegram: { groups: { "-2": { trusted: true } } } } } });
    expect(await chat.say("/elevated full", { from: MEMBER })).toEqual([NOT_ALLOWED]);
    expect(await chat.say("@test_bot /elevated full go", { chat: { id: -2, type: "group" } })).toEqual([NOT_ALLOWED]);
    expect((await chat.say("/help", { from: MEMBER }))[0]).not.toMatch(/elevated/);
    expect((await chat.say("/help"))[0]).toMatch(/approve.*elevated/s);
  });

  test("lowering it reaches a turn that is under way", async () => {
    const chat = await startBot();
    const after = latch();
    chat.model.script.push({ ...note("one"), after });
    await chat.send("/elevated full go");
    await chat.send("/elevated ask");
    after.open();
    await expect.poll(() => chat.shown().at(-1)).toEqual(REQUEST);

    await chat.say("/elevated off");
    await chat.say("/approve");
    expect([results(chat), ran(chat)]).toEqual([[expect.stringContaining("switched this tool off")], ""]);
  });
});
