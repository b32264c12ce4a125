import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { defineTool } from "natter";
import { scriptedModel, testBot } from "natter/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { call, resultsIn, toolsIn, use } from "../agents/support.js";
import { startBot } from "../support/bot.js";
import { latch, scratchFolder } from "../support/scratch.js";
import { BACKENDS, MEMBER, OWNER, STRANGER } from "../support/world.js";
import { env, sleeper } from "./support.js";

const GROUP = { id: -100, type: "supergroup" };
const SENDERS = {
  owner: { from: OWNER },
  member: { from: MEMBER },
  "owner in a group": { from: OWNER, chat: GROUP },
  "guest in a group": { from: STRANGER, chat: GROUP },
};

async function whoHasIt(chat) {
  const names = [];
  for (const [name, sender] of Object.entries(SENDERS)) {
    const before = chat.model.requests.length;
    await chat.say("hello", sender);
    if (toolsIn(chat.model.requests[before]).includes("run")) names.push(name);
  }
  return names;
}

const start = (tools, extras) => {
  const telegram = { groups: { "-100": { requireMention: false, trusted: true } } };
  return startBot({ env, config: { tools, channels: { telegram } }, ...extras });
};

test.each([
  [{}, ["owner"]],
  [{ sandbox: { for: "members" } }, ["owner", "member", "owner in a group"]],
  [{ sandbox: { for: "everyone" } }, Object.keys(SENDERS)],
  [{ sandbox: { for: "nobody" } }, []],
  [{ deny: ["run"] }, []],
  [{ deny: ["exec"] }, []],
  [{ deny: ["exec"], alsoAllow: ["run"] }, ["owner"]],
])("with %j, run is offered to %j", async (tools, expected) => {
  expect(await whoHasIt(await start(tools))).toEqual(expected);
});

test("an owner's job does not have it", async () => {
  const model = scriptedModel([
    { call: "schedule", input: { action: "add", at: "1h", prompt: "Tea." } },
    { text: "Set." },
    { call: "run", input: { command: "touch ran" } },
    { text: "Tea." },
    { call: "run", input: { command: "touch asked" } },
    { text: "Done." },
  ]);
  await using chat = await testBot({ model, env });
  await chat.say("Remind me.");
  expect(await chat.advance("2h")).toEqual(["Tea."]);
  await chat.say("Now.");
  expect(["ran", "asked"].filter((name) => existsSync(join(chat.workspace, name)))).toEqual(["asked"]);
});

test("/elevated off takes it away, also in the middle of a turn", async () => {
  const chat = await start({});
  const slow = latch();
  chat.model.script.push({ ...call("run", { command: "touch ran" }), after: slow });
  const turn = await chat.send("go");
  await chat.untilModelIsAsked();
  await chat.send("/elevated off");
  slow.open();
  await turn.settled();
  expect([resultsIn(chat.lastRequest()).length, existsSync(join(chat.workspace, "ran"))]).toEqual([1, false]);
  expect(await whoHasIt(chat)).toEqual([]);
});

test.each(BACKENDS)("it needs no approval, and /stop leaves nothing running, on %s", async (backend) => {
  const chat = await start({}, { backend });
  expect(await use(chat, "run", { command: "echo $((6 * 7))" })).toBe("42\n");

  const { command, count } = sleeper();
  chat.model.script.push(call("run", { command: `setsid ${command} & ${command}` }));
  await chat.send("go");
  await expect.poll(count).toBe(2);
  await chat.say("/stop");
  await expect.poll(count).toBe(0);
  expect(await use(chat, "run", { command: "echo again" })).toBe("again\n");
});

test("where bubblewrap cannot work it is not offered, and asking for it stops the start with the cause", async () => {
  const folder = scratchFolder({
    bwrap: "#!/bin/sh\necho 'bwrap: No permissions to create a namespace' >&2\nexit 1\n",
  });
  chmodSync(join(folder, "bwrap"), 0o755);
  const refusing = { env: { PATH: folder } };
  const asked = { sandbox: { for: "owners" } };

  expect(await whoHasIt(await start({}, refusing))).toEqual([]);
  await expect(start(asked, refusing)).rejects.toThrow(/tools\.sandbox\.for.*No permissions to create a namespace/s);
  await expect(start(asked, { env: { PATH: scratchFolder() } })).rejects.toThrow("Install the package bubblewrap");
});

test("a program's own tool replaces a built-in of its name, and only one may", async () => {
  const own = (name) => defineTool({ name, description: "Test.", input: z.object({}), run: () => `my ${name}` });
  const chat = await start({ deny: ["exec"] }, { tools: [own("run"), own("read")] });
  for (const name of ["run", "read"]) expect(await use(chat, name, {}, { from: MEMBER })).toBe(`my ${name}`);
  await expect(start({}, { tools: [own("run"), own("run")] })).rejects.toThrow("already a tool");
});

test("after a guest has spoken, the sandbox needs a confirmation, and a program's own run does not", async () => {
  async function afterGuest(options) {
    const model = scriptedModel([{ text: "Hi." }, { call: "run", input: { command: "true" } }, { text: "Done." }]);
    await using chat = await testBot({ model, env, ...options });
    await chat.say("Hello", { from: "guest", group: "team" });
    return await chat.say("Go", { group: "team" });
  }
  const own = defineTool({ name: "run", description: "Test.", input: z.object({}), run: () => "Ran." });
  const config = { tools: { sandbox: { for: "members" } } };
  expect(await afterGuest({ config })).toEqual([expect.stringContaining("must confirm")]);
  expect(await afterGuest({ tools: [own] })).toEqual(["Done."]);
});
