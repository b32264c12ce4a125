import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/app/setup/load.js";
import { CHANNEL_TYPES } from "../../src/cli/context.js";
import { runCli } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";
import { contents, converted, sourceOf } from "./support.js";

test("a whole set-up moves over and loads, and the source stays as it was", async () => {
  const source = sourceOf(
    {
      update: { checkOnStart: false },
      models: { mode: "merge", providers: { lab: { baseUrl: "http://127.0.0.1:1/v1", apiKey: "lab-secret" } } },
      agents: {
        defaults: {
          model: { primary: "anthropic/big", fallbacks: ["unheard/of", "lab/m"] },
          workspace: "/home/a/.openclaw/workspace",
        },
        entries: { home: { default: true }, work: { model: "lab/m", identity: { emoji: "x" } } },
      },
      bindings: [
        { agentId: "work", match: { channel: "discord", guildId: "5" } },
        { agentId: "work", match: { channel: "signal" } },
        { agentId: "work", match: { channel: "telegram", peer: { kind: "dm", id: "8" } } },
      ],
      channels: { $include: "./channels.json5" },
    },
    {
      "channels.json5":
        '{ whatsapp: {}, telegram: { botToken: { source: "env", id: "TG" }, allowFrom: ["@me", "tg:8"] } }',
      ".env": "TG=1:a\nDISCORD_BOT_TOKEN=a.b.c",
      "agents/main/agent/auth-profiles.json":
        '{ profiles: { "anthropic:default": { provider: "anthropic", key: "ant-secret" } } }',
      "workspace/memory/day.md": "home",
      "workspace-work/AGENTS.md": "work",
    },
  );
  const [before, cwd] = [contents(source), scratchFolder()];
  const run = await runCli(["import", "openclaw", source], { cwd });
  expect(run).toMatchObject({ code: 0, stderr: "" });
  expect([...run.stdout.matchAll(/^ {2}- (\S+): \w/gm)].map(([, key]) => key)).toEqual([
    "agents.defaults.model.fallbacks[0]",
    "agents.entries.work.identity.emoji",
    "bindings[1]",
    "channels.telegram.allowFrom[0]",
    "channels.whatsapp",
    "env.DISCORD_BOT_TOKEN",
    "models.mode",
    "update",
  ]);

  const { setup, channels } = await loadConfig({ cwd, env: {}, channelTypes: CHANNEL_TYPES });
  const work = setup.agents.byId.get("work");
  expect([setup.agents.default, work].map(({ model }) => model.endpoint.apiKeys)).toEqual([
    ["ant-secret"],
    ["lab-secret"],
  ]);
  expect(channels.map(({ secrets }) => secrets)).toEqual([["1:a"]]);
  expect(setup.config.bindings).toHaveLength(2);
  expect(contents(work.workspace)).toEqual([["AGENTS.md", "work"]]);
  expect(readFileSync(join(cwd, "workspace/memory/day.md"), "utf8")).toBe("home");
  expect(run.stdout + readFileSync(join(cwd, "natter.json5"), "utf8")).not.toContain("-secret");
  expect(statSync(join(cwd, ".env")).mode & 0o777).toBe(0o600);
  expect(contents(source)).toEqual(before);
});

test("it overwrites no workspace, and will not write inside the source", async () => {
  const [source, cwd] = [sourceOf({}, { "workspace/a": "theirs" }), scratchFolder({ "workspace/a": "mine" })];
  const before = [source, cwd].map(contents);
  expect((await runCli(["import", "openclaw", source], { cwd })).stderr).toContain("already has workspace");
  expect((await runCli(["import", "openclaw", "."], { cwd: source })).stderr).toContain("a folder outside");
  expect([source, cwd].map(contents)).toEqual(before);
});

test.each([
  [
    { dmPolicy: "open", allowFrom: ["user:1"] },
    { dmPolicy: "allowlist", allowFrom: ["1"] },
  ],
  [{ dmPolicy: "open", allowFrom: ["*"] }, { dmPolicy: "open" }],
  [{ dm: { policy: "allowlist", allowFrom: ["1"] } }, { dmPolicy: "allowlist", allowFrom: ["1"] }],
  [{ dm: { enabled: false } }, { dmPolicy: "disabled" }],
  [
    { dmPolicy: "open", allowFrom: ["*"], accounts: { b: { token: "d.e.f", allowFrom: ["1"] } } },
    { accounts: { b: { dmPolicy: "allowlist" } } },
  ],
])("direct messages under %j become %j", async (discord, expected) => {
  expect((await converted({ channels: { discord } })).settings.channels.discord).toMatchObject(expected);
});

test("an id from another platform admits nobody who has the same number here", async () => {
  const { settings, notes } = await converted({ channels: { telegram: { allowFrom: ["tg:1", "discord:2"] } } });
  expect(settings.channels.telegram.allowFrom).toEqual(["1"]);
  expect(notes).toEqual([expect.stringContaining("allowFrom[1]: is not an id on this platform")]);
});

test("a channel whose plugin was not allowed stays off", async () => {
  const { settings } = await converted({ plugins: { allow: ["telegram"] }, channels: { telegram: {}, discord: {} } });
  expect([settings.channels.telegram.enabled, settings.channels.discord.enabled]).toEqual([undefined, false]);
});

test("a channel that is switched on stays on, unless its plugin is denied", async () => {
  const channels = { telegram: { enabled: true }, discord: { enabled: true } };
  const { settings } = await converted({ plugins: { allow: ["voice-call"], deny: ["discord"] }, channels });
  expect([settings.channels.telegram.enabled, settings.channels.discord.enabled]).toEqual([true, false]);
});

test("a policy that cannot be read stops the import", async () => {
  await expect(converted({ channels: { discord: { dmPolicy: "nobody" } } })).rejects.toThrow(
    "channels.discord.dmPolicy",
  );
});

test("nobody gains commands or ownership", async () => {
  const { settings } = await converted({
    channels: { telegram: { dmPolicy: "allowlist", allowFrom: [1] } },
    commands: { allowFrom: { signal: ["+1"] }, ownerAllowFrom: ["*", "telegram:2", "telegram:1", "3"] },
    agents: { defaults: { elevatedDefault: "full" } },
  });
  expect(settings.commands).toEqual({ allowFrom: {}, ownerAllowFrom: ["telegram:1"] });
  expect(settings.agents.defaults.elevatedDefault).toBe("ask");
});

test.each([
  [{ tools: { deny: ["group:runtime", "WEB_*", "browser"] } }, { deny: ["exec", "run", "web_fetch"] }],
  [{ tools: { deny: ["automations"] } }, { deny: ["schedule"] }],
  [{ tools: { allow: ["browser"] } }, { allow: [] }],
  [{ tools: { profile: "minimal" } }, { allow: ["session_status"] }],
  [
    { tools: { profile: "messaging" }, mcp: { servers: { wiki: { command: "w" } } } },
    { allow: ["send_file", "sessions_spawn", "session_status", "wiki__*"] },
  ],
  [
    { tools: { profile: "coding" }, mcp: { servers: { wiki: { command: "w" } } } },
    { allow: expect.arrayContaining(["read", "exec", "schedule", "web_fetch", "send_file", "wiki__*"]) },
  ],
  [
    { tools: { exec: { security: "allowlist", timeoutSeconds: 9 } } },
    { deny: ["exec", "run"], exec: { timeoutSeconds: 9 } },
  ],
  [{ agents: { defaults: { sandbox: { mode: "all" } } } }, { deny: ["exec", "run", "write", "edit"] }],
  [
    { agents: { defaults: { sandbox: { mode: "all", workspaceAccess: "rw" } } } },
    { alsoAllow: ["run"], deny: ["exec"] },
  ],
  [{ agents: { defaults: { sandbox: { mode: "non-main" } } } }, undefined],
  [
    { agents: { defaults: { sandbox: { mode: "non-main" } } }, session: { dmScope: "per-channel-peer" } },
    { deny: ["exec", "run", "write", "edit"] },
  ],
  [{ tools: { deny: ["wiki__del*"] }, mcp: { servers: { wiki: { command: "w", odd: 1 } } } }, { deny: ["wiki__*"] }],
])("%j leaves the tools %j", async (source, tools) => {
  expect((await converted(source)).settings.tools).toEqual(tools);
});

test("agents.list keeps each agent's limits, and a key that is not there is asked for", async () => {
  const { settings, needed } = await converted({
    agents: {
      list: [
        { id: "a", model: "openai/m" },
        { id: "b", sandbox: { mode: "all" } },
      ],
    },
  });
  expect(settings.agents.list).toEqual([
    { id: "a", model: "openai/m", workspace: "workspace" },
    { id: "b", workspace: "workspace-b", tools: { deny: ["exec", "run", "write", "edit"] } },
  ]);
  expect(needed.map(({ message }) => message)).toEqual([expect.stringContaining("OPENAI_API_KEY")]);
});

test("a secret leaves the settings by its name or by its shape, and other values stay", async () => {
  const env = {
    PAT: `ghp_${"a".repeat(30)}`,
    DB: "postgres://me:pass-word@127.0.0.1/db",
    TOKEN_ID: "7",
    MODE: "fast",
    NO_KEY: "",
  };
  const lab = {
    baseUrl: "http://127.0.0.1:1/v1",
    auth: "api-key",
    headers: { "X-Auth": "lab-secret" },
    models: [{ id: "m" }],
  };
  const { settings, variables } = await converted({
    mcp: { servers: { db: { command: "db", env } } },
    models: { providers: { lab } },
  });

  expect(Object.values(variables).sort()).toEqual(["7", env.PAT, "lab-secret", env.DB]);
  expect(settings.mcp.servers.db.env).toMatchObject({ MODE: "fast", NO_KEY: "" });
  expect(settings.models.providers.lab.auth).toBe("api-key");
});

test.each([
  { target: "whatsapp", to: "+15550100" },
  { target: "telegram", to: "5", accountId: "gone" },
  { target: "last", to: "5" },
])("a heartbeat with %j is sent to nobody, and a note says so", async (aim) => {
  const { settings, notes } = await converted({
    // A key that has yet to be supplied hides no other fault.
    agents: { defaults: { model: "openai/m", heartbeat: { every: "1h", ...aim } } },
    channels: { telegram: {}, whatsapp: {} },
  });
  expect(settings.agents.defaults.heartbeat).toEqual({ every: "1h", target: "none" });
  expect(notes).toContainEqual(expect.stringMatching(/^agents.defaults.heartbeat.target: now "none"/));
});

test("what names an account is kept while that account's token has yet to be supplied", async () => {
  const heartbeat = { target: "telegram", to: "5", accountId: "work" };
  const bindings = [{ agentId: "main", match: { channel: "telegram", accountId: "work" } }];
  const channels = { telegram: { accounts: { work: {} } } };
  const { settings } = await converted({ agents: { defaults: { heartbeat } }, bindings, channels });
  expect(settings).toMatchObject({ agents: { defaults: { heartbeat } }, bindings });
});

test.each(["", " \n", "{}", "// Nothing yet."])("the settings %j are refused, and nothing is written", async (text) => {
  const [source, cwd] = [scratchFolder({ "openclaw.json": text, "openclaw.json.bak": "{}" }), scratchFolder()];
  const { code, stderr } = await runCli(["import", "openclaw", source], { cwd });
  expect(stderr).toMatch(/openclaw\.json has no settings.*openclaw\.json\.bak/);
  expect([code, contents(cwd)]).toEqual([1, []]);
});

test("a set-up that left the model to OpenClaw is told to name one", async () => {
  expect((await converted({ agents: {} })).notes).toEqual([expect.stringMatching(/^agents.defaults.model: not set/)]);
});

test("each channel that stays behind is named with its reason and its page, and so are its owners", async () => {
  const { settings, notes } = await converted({
    channels: { telegram: {}, whatsapp: {}, msteams: { appPassword: "theirs" }, googlechat: {}, signal: {} },
    commands: { ownerAllowFrom: ["whatsapp:+15550100", "telegram:5"] },
  });
  expect(notes).toEqual([
    expect.stringMatching(/^channels.googlechat: .*add-on.*docs\/googlechat.md/),
    expect.stringMatching(/^channels.msteams: .*Entra.*docs\/teams.md/),
    expect.stringMatching(/^channels.signal: Natter has no such channel/),
    expect.stringMatching(/^channels.whatsapp: .*Cloud API.*docs\/whatsapp.md/),
    "commands.ownerAllowFrom[0]: whatsapp is not carried over.",
  ]);
  expect(Object.keys(settings.channels)).toEqual(["telegram"]);
  expect(settings.commands.ownerAllowFrom).toEqual(["telegram:5"]);
});

test.each([
  [{ systemAgent: { agentId: "b" } }, "b", ["b"], 0],
  [{ systemAgent: { agentId: "b" }, heartbeat: { agentId: "c", every: "2h" } }, "b", ["c"], 0],
  [{ heartbeat: { every: "2h" } }, "a", ["a"], 1],
])("with the defaults %j, the agent %s leads and %j beat", async (defaults, leading, beating, noteCount) => {
  const entries = { a: { default: true }, b: {}, c: {} };
  const { settings, notes } = await converted({ agents: { defaults: { model: "ollama/m", ...defaults }, entries } });
  const cwd = scratchFolder({ "natter.json": JSON.stringify(settings) });
  const { agents } = (await loadConfig({ cwd, env: {}, channelTypes: CHANNEL_TYPES })).setup;
  expect(agents.default.id).toBe(leading);
  expect([...agents.byId.values()].filter(({ heartbeat }) => heartbeat).map(({ id }) => id)).toEqual(beating);
  expect(notes).toHaveLength(noteCount);
});
