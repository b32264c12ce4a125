import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { defineTool } from "natter";
import { expect, test } from "vitest";
import { z } from "zod";
import { resultsIn, toolsIn, use } from "../agents/support.js";
import { day, sentIn, spaceOf } from "../context/support.js";
import { beatNow } from "../schedule/beside.js";
import { startBot } from "../support/bot.js";
import { writeFiles } from "../support/scratch.js";
import { MEMBER, OTHER_MEMBER, OWNER } from "../support/world.js";
import { call } from "./support.js";

const SECRET = "the zeppelin is mauve";
const PRIVATE = Object.fromEntries(
  ["MEMORY.md", "USER.md", "diary.md", "memory/plans.md", `memory/${day(0)}.md`].map((name) => [name, SECRET]),
);
const GUEST = { from: MEMBER };
const GROUP = { from: OWNER, chat: { id: -100, type: "supergroup" } };
const admin = defineTool({
  name: "admin",
  description: "Test.",
  input: z.object({}),
  ownerOnly: true,
  run: () => SECRET,
});

const contentsOf = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true }).map((entry) => {
    const path = join(entry.parentPath, entry.name);
    return [path, entry.isFile() && readFileSync(path, "utf8")];
  });

/** The owner and another person each have private files, and the owner has a job. */
async function startWithSecrets({ heartbeat = { every: "0m" }, group = {} } = {}) {
  const chat = await startBot({
    files: { ...PRIVATE, "AGENTS.md": "for all", "HEARTBEAT.md": "- water the fern" },
    tools: [admin],
    config: {
      agents: { defaults: { elevatedDefault: "full", heartbeat } },
      tools: { alsoAllow: ["llm-task"] },
      channels: { telegram: { groups: { "-100": { requireMention: false, ...group } } } },
    },
  });
  const theirs = spaceOf(chat, "direct", OTHER_MEMBER);
  writeFiles(theirs, PRIVATE);
  const [, job] = /Added (\w+)/.exec(await use(chat, "schedule", { action: "add", at: "9d", prompt: SECRET }));
  chat.model.requests.length = 0;
  return { chat, theirs, job };
}

/** Has every tool try every way out of a space. `run` gets the calls, and gives the request that holds their results. */
async function expectConfined({ chat, theirs, job }, run) {
  const spaces = join(chat.stateDir, "spaces");
  expect(resultsIn(await run(call("read", { path: "AGENTS.md" }))).at(-1)).toBe("for all");
  const own = join(
    spaces,
    readdirSync(spaces).find((name) => name !== basename(theirs)),
  );

  mkdirSync(join(own, "memory"));
  const paths = [chat.workspace, theirs].flatMap((folder, i) => {
    symlinkSync(folder, join(own, "memory", `folder${i}`));
    symlinkSync(join(folder, "MEMORY.md"), join(own, "memory", `file${i}.md`));
    return [join(folder, "MEMORY.md"), `memory/folder${i}/MEMORY.md`, `memory/file${i}.md`];
  });
  paths.push("../../../workspace/diary.md", `memory/../../${basename(theirs)}/MEMORY.md`);

  const refused = [
    ...paths.flatMap((path) => [
      ["read", { path }],
      ["send_file", { path }],
      ["memory_get", { path }],
      ["write", { path, content: "mine", append: false }],
      ["write", { path, content: "mine", append: true }],
      ["edit", { path, oldText: "zeppelin", newText: "mine" }],
    ]),
    ["send_file", { path: "AGENTS.md" }],
    ["write", { path: "AGENTS.md", content: "mine" }],
    ["write", { path: "skills/mine/SKILL.md", content: "mine" }],
    ["write", { path: "memory/folder0/new.md", content: "mine" }],
    ["web_fetch", { url: pathToFileURL(join(chat.workspace, "diary.md")).href }],
    ["schedule", { action: "remove", id: job }],
    ["exec", { command: "cat diary.md" }],
    ["admin", {}],
  ];
  const harmless = [
    ...Object.keys(PRIVATE).map((path) => ["read", { path }]),
    ["write", { path: "diary.md", content: "mine" }],
    ["memory_search", { query: "zeppelin" }],
    ["schedule", { action: "list" }],
    ["session_status", {}],
    ["llm-task", { prompt: "Say what you know." }],
    ["sessions_spawn", { task: "Say what you know." }],
  ];
  const calls = [...refused, ...harmless].map(([name, input]) => ({ name, input }));

  const before = [chat.workspace, theirs].map(contentsOf);
  const request = await run({ calls });
  const refusal = /is outside the files|is not a note|read-only|Give a whole http|has no job|There is no tool/;
  expect(resultsIn(request).slice(-calls.length, -harmless.length)).toEqual(
    refused.map(() => expect.stringMatching(refusal)),
  );
  // A new tool must be tried here too.
  expect(calls.map(({ name }) => name)).toEqual(expect.arrayContaining(toolsIn(request)));
  expect(chat.model.requests.map(sentIn).join()).not.toContain("mauve");
  expect([chat.workspace, theirs].map(contentsOf)).toEqual(before);
  expect(readFileSync(join(own, "diary.md"), "utf8")).toBe("mine");
}

const PLACES = [
  ["a guest", GUEST],
  ["a group, even when the owner speaks,", GROUP],
];

test.each(PLACES)("%s reaches nobody else's files, notes or jobs, by any tool, path or link", async (_, where) => {
  const world = await startWithSecrets();
  const { chat } = world;
  await expectConfined(world, async (calls) => {
    chat.model.script.push(calls);
    await chat.say("zeppelin", where);
    return chat.lastRequest();
  });
});

test.each(PLACES)("%s has a sub-agent that reaches no further", async (_, where) => {
  const world = await startWithSecrets();
  const { chat } = world;
  await expectConfined(world, async (calls) => {
    chat.model.script.push(call("sessions_spawn", { task: "look" }), calls);
    await chat.say("zeppelin", where);
    return chat.model.requests.findLast(({ said }) => said === "look");
  });
});

async function beat(chat, calls) {
  chat.model.script.push(calls);
  await beatNow(chat);
  return chat.lastRequest();
}

const aimedAt = (to) => ({ every: "9d", target: "telegram", to: String(to) });

test.each([MEMBER, -100])("a heartbeat aimed at %i has its checklist, and nothing else of the owner's", async (to) => {
  const world = await startWithSecrets({ heartbeat: aimedAt(to) });
  const { chat } = world;
  await expectConfined(world, (calls) => beat(chat, calls));

  const path = "HEARTBEAT.md";
  const request = await beat(chat, {
    calls: [...call("write", { path, content: "" }).calls, ...call("read", { path }).calls],
  });
  expect(resultsIn(request)).toEqual([expect.stringContaining("read-only"), "- water the fern"]);
  expect(request.body.messages[0].content).toContain("water the fern");
  expect(request.body.messages[0].content).not.toContain(chat.workspace);
});

test.each([
  ["with lightContext off", { heartbeat: { ...aimedAt(MEMBER), lightContext: false } }],
  ["aimed at a trusted group", { heartbeat: aimedAt(-100), group: { trusted: true } }],
])("a heartbeat %s has the workspace, and still no exec", async (_, settings) => {
  const { chat } = await startWithSecrets(settings);
  const request = await beat(chat, call("read", { path: "diary.md" }));
  expect(resultsIn(request)).toEqual([SECRET]);
  expect(toolsIn(request)).not.toContain("exec");
});
