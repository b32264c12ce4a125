import { appendFileSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hasContent } from "../../src/chat/schedule/heartbeat.js";
import { CHANNEL_TYPES } from "../../src/cli/context.js";
import { importable } from "../../src/cli/import/channels.js";
import { convertJob } from "../../src/cli/import/jobs.js";
import { runCli } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";
import { contents, sourceOf, writeDatabase } from "./support.js";

const SETTINGS = {
  agents: { defaults: { model: "anthropic/big" } },
  commands: { ownerAllowFrom: ["telegram:1"] },
  channels: { telegram: { botToken: "1:a", groupPolicy: "open", groups: { "-5": {} } } },
};

const job = (name, more?) => ({
  id: name,
  name,
  schedule: { kind: "cron", expr: "0 9 * * 1", tz: "Europe/Berlin" },
  payload: { kind: "agentTurn", message: `Do ${name}.` },
  ...more,
});
const toChat = (to, more?) => ({ delivery: { mode: "announce", channel: "telegram", to, ...more } });

test("jobs, pairings, keys and the checklist come from the database, which stays as it was", async () => {
  const jobs = [
    job("agenda", toChat("-5:topic:7")),
    job("stretch", { sessionKey: "agent:main:telegram:direct:2" }),
    job("past", { schedule: { kind: "at", at: "2020-01-01T09:00:00.000Z" } }),
    job("later", { schedule: { kind: "at", at: "2099-01-01T09:00:00.000Z" } }),
    job("stranger", toChat("3")),
    job("beat", { agentId: "main", payload: { kind: "heartbeat" } }),
  ];
  const source = sourceOf(SETTINGS, { "workspace/HEARTBEAT.md": "Old." });
  const profiles = { "anthropic:default": { type: "api_key", provider: "anthropic", key: "ant-secret" } };
  writeDatabase(source, {
    cron_jobs: jobs.map((it) => ({ job_id: it.id, name: it.name, enabled: 1, job_json: JSON.stringify(it) })),
    cron_job_scratch: [{ job_id: "beat", content: "- Is the oven off?" }],
    channel_pairing_allow_entries: [
      { channel_key: "telegram", account_id: "default", entry: "2" },
      { channel_key: "whatsapp", account_id: "default", entry: "+15550100" },
    ],
    config_machine_state: [{ state_key: "authProfiles.store", value_json: JSON.stringify({ profiles }) }],
  });
  const [before, cwd] = [contents(source), scratchFolder()];

  const run = await runCli(["import", "openclaw", source], { cwd });
  expect(run).toMatchObject({ code: 0, stderr: "" });
  expect(run.stdout).toContain("Pairings imported: 1. Cron jobs imported: 3.");
  expect([...run.stdout.matchAll(/(\S+) is left out/g)].map(([, what]) => what)).toEqual([
    "whatsapp:+15550100",
    '"past"',
    '"stranger"',
  ]);
  expect(readFileSync(join(cwd, "workspace/HEARTBEAT.md"), "utf8")).toBe("- Is the oven off?");
  expect(contents(source)).toEqual(before);

  const { stdout } = await runCli(["cron", "list"], { cwd });
  expect(stdout).toMatch(/Europe\/Berlin\), for telegram:1 in chat -5\n {2}Do agenda/);
  expect(stdout).toMatch(/for telegram:2 in chat 2\n {2}Do stretch/);
  expect(stdout).toMatch(/2099-01-01 09:00 \(UTC\), for telegram:1 in chat 1\n {2}Do later/);
});

test("with a key missing, the older files' jobs and pairings wait for --data, which adds nothing twice", async () => {
  const source = sourceOf(SETTINGS, {
    "cron/jobs.json": JSON.stringify({
      version: 1,
      jobs: [job("a"), job("a", { id: "b", schedule: { kind: "every", everyMs: 7_200_000 } })],
    }),
    "credentials/telegram-allowFrom.json": JSON.stringify({ version: 1, allowFrom: ["2"] }),
  });
  const cwd = scratchFolder();
  const natter = async (...args) => (await runCli(args, { cwd })).stdout;
  expect(await natter("import", "openclaw", source)).toContain("--data");

  appendFileSync(join(cwd, ".env"), "\nANTHROPIC_API_KEY=key\n");
  expect(await natter("import", "openclaw", source, "--data")).toContain(
    "Pairings imported: 1. Cron jobs imported: 2.",
  );
  await natter("pairing", "revoke", "telegram:2");
  expect(await natter("import", "openclaw", source, "--data")).toContain("it was revoked here");
  expect((await natter("cron", "list")).match(/Do a\./g)).toHaveLength(2);
});

test("a damaged database stops the import before anything is written", async () => {
  const [source, cwd] = [sourceOf({}, { "state/openclaw.sqlite": "not a database, but long enough" }), scratchFolder()];
  expect((await runCli(["import", "openclaw", source], { cwd })).stderr).toContain("openclaw.sqlite");
  expect(readdirSync(cwd)).toEqual([]);
});

const bot = { types: importable(CHANNEL_TYPES), hasModel: (name) => name === "lab/m", hasSeveralAgents: false };

test.each([
  [toChat("-5", { threadId: 7, accountId: "work" }), { to: "telegram:-5", thread: "7", account: "work" }],
  [{ delivery: { mode: "announce", channel: "discord", to: "channel:50" } }, { to: "discord:50" }],
  [{ delivery: { mode: "announce", channel: "last", to: "slack:user:U1" } }, { to: "slack:U1" }],
  [{ sessionKey: "agent:main:slack:channel:c0123" }, { to: "slack:C0123" }],
  [{ sessionKey: "agent:main:telegram:work:direct:2" }, { to: "telegram:2", account: "work" }],
  [{ payload: { message: "Go.", deliver: true, channel: "telegram", to: "2" } }, { to: "telegram:2" }],
  [{ payload: { message: "Go.", model: "lab/m", thinking: "high" } }, { prompt: "/model lab/m /think high Go." }],
  [
    { payload: { kind: "systemEvent", text: "Go." }, schedule: { kind: "every", everyMs: 90_000 } },
    { prompt: "Go.", every: "90s" },
  ],
])("a job with %j is added with %j", (more, request) => {
  expect(convertJob(job("a", more), bot).request).toMatchObject(request);
});

test.each([
  [{ enabled: false }, "turned off"],
  [{ payload: { kind: "command", argv: ["ls"] } }, "run a prompt"],
  [{ trigger: { script: "1" } }, "a script"],
  [{ payload: { message: "Go.", toolsAllow: ["read"] } }, "some tools"],
  [{ delivery: { mode: "webhook", to: "http://127.0.0.1:1" } }, "no chat"],
  [{ schedule: { kind: "on-exit" } }, "at a time"],
  [{ sessionKey: "agent:main:whatsapp:direct:+15550100" }, "whatsapp"],
  [{ sessionKey: "agent:main:direct:2" }, "which channel"],
])("a job with %j is left out, and goes to nobody else", (more, reason) => {
  expect(convertJob(job("a", more), bot).refusal).toContain(reason);
});

test("skills come from every folder and depth, and the one that OpenClaw used wins", async () => {
  const skill = (name, from) => `---\nname: ${name}\ndescription: From ${from}.\n---\n`;
  const extra = scratchFolder({ "maps/SKILL.md": skill("maps", "extra"), "notes/SKILL.md": skill("notes", "extra") });
  const linked = scratchFolder({ "SKILL.md": skill("linked", "afar") });
  const source = sourceOf(
    { skills: { load: { extraDirs: [extra] }, entries: { off: { enabled: false } } } },
    {
      "workspace/skills/home/garden/SKILL.md": skill("garden", "workspace"),
      "workspace/skills/home/garden/water.sh": "",
      "workspace/skills/off/SKILL.md": skill("off", "workspace"),
      "workspace/skills/lib/shared.sh": "",
      "workspace/.agents/skills/notes/SKILL.md": skill("notes", "project"),
      "skills/garden-2/SKILL.md": skill("garden", "state"),
      "skills/weather/SKILL.md": skill("weather", "state"),
    },
  );
  symlinkSync(linked, join(source, "workspace/skills/linked"));
  const cwd = scratchFolder();
  expect((await runCli(["import", "openclaw", source], { cwd })).stdout).toContain("skills.entries.off: not copied");

  const files = contents(join(cwd, "workspace/skills")).filter(([, text]) => text !== false);
  expect(Object.fromEntries(files)).toEqual({
    "garden/SKILL.md": skill("garden", "workspace"),
    "garden/water.sh": "",
    "lib/shared.sh": "",
    "linked/SKILL.md": skill("linked", "afar"),
    "maps/SKILL.md": skill("maps", "extra"),
    "notes/SKILL.md": skill("notes", "project"),
    "weather/SKILL.md": skill("weather", "state"),
  });
});

test.each([
  ["# HEARTBEAT.md\n\nKeep this file empty unless there is something to check.", false],
  ["```markdown\n# Nothing yet\n```\n\n## Related\n\n- [Heartbeat settings](/gateway/heartbeat)\r\n", false],
  ["_This file is intentionally left empty._", false],
  ["Keep this file empty unless there is something to check.\n- Is the oven off?", true],
  ["- [Status page](https://status.example.com/)", true],
  ["Tell me if the bin is empty.", true],
])("the checklist %j is worth a call: %s", (checklist, isWorth) => {
  expect(hasContent(checklist)).toBe(isWorth);
});
