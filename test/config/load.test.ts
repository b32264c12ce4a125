import { join } from "node:path";
import { expect, test } from "vitest";
import { strayNames } from "../../src/app/setup/channel-faults.js";
import { loadConfig } from "../../src/app/setup/load.js";
import { secretsOf } from "../../src/app/setup/secrets.js";
import { CHANNEL_TYPES } from "../../src/cli/context.js";
import { scratchFolder } from "../support/scratch.js";

const load = (files, env = {}, more = {}) =>
  loadConfig({ cwd: scratchFolder(files), env, channelTypes: CHANNEL_TYPES, ...more });

const faultsOf = (files, env) =>
  load(files, env).then(
    () => [],
    ({ message }) => message.split("\n  - ").slice(1),
  );

const asJson = (config) => ({ "natter.json": JSON.stringify(config) });

test.each([
  ["natter.json", '{"agents":{"defaults":{"thinkingDefault":"off"}},"channels":{"telegram":{"botToken":"1:a"}}}'],
  [
    "natter.json5",
    "\uFEFF// mine\r\n{agents: {defaults: {thinkingDefault: ' OFF ',},},\r\n channels: {telegram: {botToken: '${T}'}}}\r\n",
  ],
  [
    "natter.yml",
    "\uFEFFagents:\r\n  defaults:\r\n    thinkingDefault: off # cheap\r\nmodels:\r\nchannels:\r\n  telegram:\r\n    botToken: ${T}\r\n",
  ],
])("%s reads the same however it was saved", async (name, content) => {
  const { setup, channels } = await load({ [name]: content, ".env": '\uFEFF# mine\r\nexport T = "1:a" \r\n' });
  expect(setup.agents.default.thinkingDefault).toBe("off");
  expect(channels.map(({ secrets }) => secrets)).toEqual([["1:a"]]);
});

test("the environment alone is enough, and beats .env", async () => {
  const env = {
    TELEGRAM_BOT_TOKEN: "1:a",
    OPENAI_API_KEY: "k",
    NATTER_OWNER: "telegram:1, telegram:2",
    REDIS_URL: " ",
  };
  const { setup, channels } = await load({ ".env": "NATTER_MODEL=openai/some-model\nOPENAI_API_KEY=old" }, env);

  expect(setup.agents.default.model).toMatchObject({ ref: "openai/some-model", endpoint: { apiKeys: ["k"] } });
  expect(setup.config.commands.ownerAllowFrom).toEqual(["telegram:1", "telegram:2"]);
  expect(setup.config.queue.redisUrl).toBeUndefined();
  expect(channels).toHaveLength(1);
});

test("a named file's paths and .env are relative to it, and the state folder to the working one", async () => {
  const cwd = scratchFolder({ "etc/bot.yaml": "agents: {defaults: {workspace: '${W}'}}", "etc/.env": "W=files" });
  const { setup } = await loadConfig({ cwd, env: { NATTER_CONFIG: "etc/bot.yaml" }, channelTypes: [] });
  expect([setup.agents.default.workspace, setup.stateDir]).toEqual([join(cwd, "etc/files"), join(cwd, ".natter")]);
});

test("the demo model serves only when no model is configured", async () => {
  expect((await load({})).setup.agents.default.model.ref).toBe("demo/offline");
  expect(await faultsOf({}, { NATTER_MODEL: "openai/some-model" })).toEqual([
    "models.providers.openai.apiKey: missing. Set it, or set OPENAI_API_KEY in the environment or in .env.",
  ]);
  expect(await faultsOf({}, { NATTER_MODEL: "opnai/x" })).toEqual([
    expect.stringMatching(/no provider "opnai". Did you mean "openai"\?.*NATTER_MODEL/),
  ]);
});

test("reports every fault at once, with its path, its cause and the nearest valid name", async () => {
  const file = `{
    agent: {},
    agents: { defaults: { thinkingDefault: "hihg", maxConcurrent: 0, model: { primery: "a/b" } } },
    commands: { ownerAllowFrom: ["123"] },
    messages: { usageTemplate: "{model.idd}", responseUsage: { telegram: "token" } },
    models: { providers: { mine: { baseUrl: "localhost:80", apiKey: "\${MY_KY}", models: [{}] } } },
    channels: {
      telegarm: {},
      telegram: { dmpolicy: "open", pacing: "no", allowFrom: [123456789012345678901, "@ann"] },
    },
  }`;
  expect((await faultsOf({ "natter.json5": file }, { MY_KEY: "k" })).sort()).toEqual([
    'agent: unknown key. Did you mean "agents"?',
    "agents.defaults.maxConcurrent: must be more than 0.",
    "agents.defaults.model.primary: missing.",
    'agents.defaults.model.primery: unknown key. Did you mean "primary"?',
    expect.stringMatching(/^agents.defaults.thinkingDefault: must be one of off, .* Did you mean "high"\?$/),
    'channels.telegarm: unknown key. Did you mean "telegram"?',
    "channels.telegram.allowFrom[0]: is too large for a JSON number, which would round it. Put the id in quotes.",
    expect.stringMatching(/^channels.telegram.allowFrom\[1\]: must be the platform's id, not a name/),
    "channels.telegram.botToken: missing. Set it, or set TELEGRAM_BOT_TOKEN in the environment or in .env.",
    'channels.telegram.dmpolicy: unknown key. Did you mean "dmPolicy"?',
    "channels.telegram.pacing: must be true or false, but is text.",
    'commands.ownerAllowFrom[0]: must name the channel and the id, as in "telegram:123".',
    'messages.responseUsage.telegram: must be one of off, tokens, full. Did you mean "tokens"?',
    'messages.usageTemplate: there is no field {model.idd}. Did you mean "model.id"?',
    'models.providers.mine.apiKey: MY_KY is not set in the environment or in .env. Did you mean "MY_KEY"?',
    "models.providers.mine.baseUrl: must be an http:// or https:// URL.",
    "models.providers.mine.models[0].id: missing.",
  ]);
});

test("neither a look-alike nor a plugin that is missing hides other faults, or causes any", async () => {
  const config = {
    plugins: ["./gone.mjs"],
    agents: { defaults: { model: "gone/model" } },
    gateway: { port: "۸۰" },
    logging: { level: "loud" },
    channels: { gone: {}, telegram: { botToken: "1:a", pacing: "no" } },
  };
  expect((await faultsOf(asJson(config))).map((fault) => fault.split(": ")[0])).toEqual([
    "gateway.port",
    "plugins[0]",
    "logging.level",
    "channels.telegram.pacing",
  ]);
  expect(
    await faultsOf(asJson({ commands: { ownerAllowFrom: ["telegarm:۱", "slak:1"] }, tools: { deny: ["raed"] } })),
  ).toEqual([
    expect.stringContaining("ownerAllowFrom[0]: the value holds a digit of another script"),
    expect.stringContaining('there is no tool "raed"'),
    expect.stringContaining('there is no channel "slak"'),
  ]);
});

test("a misspelt section is offered its name, whichever it is", async () => {
  expect(await faultsOf(asJson({ chanels: {}, plugin: [] }))).toEqual([
    'chanels: unknown key. Did you mean "channels"?',
    'plugin: unknown key. Did you mean "plugins"?',
  ]);
});

test("the gateway's address must be one, and a token cannot have two sets of scopes", async () => {
  for (const bind of ["lan", "localhost", "::1", "10.0.0.2", "bot.internal"]) {
    expect(await faultsOf(asJson({ gateway: { bind } }))).toEqual([]);
  }
  const auth = { token: "same", tokens: [{ name: "kiosk", token: "same", scopes: ["operator.read"] }] };
  for (const bind of ["lna", "0.0.0.0:80"]) {
    expect(await faultsOf(asJson({ gateway: { bind, auth } }))).toEqual([
      expect.stringContaining("gateway.bind: must be loopback, lan or an address"),
      expect.stringContaining("gateway.auth.tokens[0].token: is the same as an earlier token"),
    ]);
  }
});

test("a password in an address that an MCP server is given counts as a secret", async () => {
  const db = { command: "db", env: { DATABASE_URL: "postgres://me:pass%20word@127.0.0.1/db" } };
  const { setup } = await load(asJson({ mcp: { servers: { db } } }));
  expect(secretsOf(setup, []).maskKnown("pass word")).toBe("[secret]");
});

test("a program's variables and every configured address are searched for secrets", async () => {
  const at = (password) => `http://me:${password}@127.0.0.1/`;
  const env = { X_AUTH: "of-auth-1", SESSION_COOKIE: "of-cookie", HTTPS_PROXY: at("of-proxy") };
  const { setup } = await load(
    asJson({
      agents: { defaults: { cliBackends: { codex: { env } } } },
      tools: { media: { audio: { baseUrl: "http://127.0.0.1/?key=of-speech", model: "m" } } },
      models: {
        providers: { openai: { quota: { url: "http://127.0.0.1/?token=of-quota" } } },
        pricing: { catalogs: { litellm: "http://127.0.0.1/?key=of-prices" } },
      },
    }),
  );
  const planted = ["of-auth-1", "of-cookie", "of-proxy", "of-speech", "of-quota", "of-prices"];
  expect(planted.filter((secret) => secretsOf(setup, []).maskKnown(secret) === secret)).toEqual([]);
});

test("reports names that point at nothing", async () => {
  const config = {
    agents: { list: [{ id: "main", model: { primary: "demo/offline", fallbacks: ["fast"] } }, { id: "main" }] },
    bindings: [{ agentId: "mian", match: { channel: "telegram" } }],
    tools: { deny: ["raed"] },
    messages: { locale: "fr" },
  };
  expect(await faultsOf(asJson(config))).toEqual([
    'agents.list[0].model.fallbacks[0]: "fast" is neither a provider/model nor an alias.',
    'agents.list[1].id: "main" is used twice.',
    'bindings[0].agentId: there is no agent "mian" in agents.list. Did you mean "main"?',
    expect.stringContaining('messages.locale: there is no language "fr".'),
    'tools.deny[0]: there is no tool "raed". Did you mean "read"?',
  ]);
});

test.each([
  [
    { "natter.json5": "{\n  apiKey: 'sk-secret' oops }" },
    /not valid JSON5: invalid character 'o' at line 2, column 23\.$/,
  ],
  [{ "natter.yaml": "apiKey: sk-secret\n\tb: 1" }, /not valid YAML: .* at line \d, column \d+\.$/],
  [{ "natter.json": Buffer.from('{"$schema": "é"}', "latin1") }, /natter\.json cannot be read\. .* UTF-8/],
  [{ "natter.json": "[]" }, /must be a group of settings/],
  [{ "natter.json": "{}", "natter.yml": "" }, /Both natter.json and natter.yml/],
  [asJson({ channels: { telegram: { botToken: "sk-secret" } } }), /is not a bot token/],
])("an unreadable file says why, and repeats no secret (%#)", async (files, reason) => {
  const { message } = await load(files).catch((error) => error);
  expect(message).toMatch(reason);
  expect(message).not.toContain("sk-secret");
});

test("accounts inherit a channel's settings, but not its token", async () => {
  const telegram = {
    dmPolicy: "open",
    accounts: { a: { botToken: "2:a" }, b: { botToken: "3:b", dmPolicy: "disabled" }, off: { enabled: false } },
  };
  const { channels } = await load(asJson({ channels: { telegram } }), { TELEGRAM_BOT_TOKEN: "1:d" });
  expect(channels.map(({ accountId, secrets, settings }) => [accountId, ...secrets, settings.dmPolicy])).toEqual([
    ["a", "2:a", "open"],
    ["b", "3:b", "disabled"],
    ["default", "1:d", "open"],
  ]);
  expect(await faultsOf(asJson({ channels: { telegram: { botToken: "1:d", accounts: { a: {} } } } }))).toEqual([
    "channels.telegram.accounts.a.botToken: missing.",
  ]);
});

test("a long id that is a YAML key is not rounded", async () => {
  const yaml = "channels:\n  telegram:\n    botToken: '1:a'\n    groups:\n      -123456789012345678901:\n";
  expect((await load({ "natter.yaml": yaml })).channels[0].settings.groups).toEqual({ "-123456789012345678901": {} });
});

test("a variable can stand for a number or a switch, and a key left blank is left out", async () => {
  const yaml =
    "agents:\n  defaults:\n    maxSteps: ${N}\n    thinkingDefault:\nchannels: {telegram: {botToken: '1:a', pacing: '${P}'}}";
  const { setup, channels } = await load({ "natter.yaml": yaml }, { N: "12", P: "False" });
  expect(setup.agents.default).toMatchObject({ maxSteps: 12, thinkingDefault: undefined });
  expect(channels[0].settings.pacing).toBe(false);
});

test("reports a channel or an account that does not exist, and a token used twice", async () => {
  const config = {
    bindings: [
      { agentId: "main", match: { channel: "Telegram" } },
      { agentId: "main", match: { channel: "telegram", accountId: "suport" } },
    ],
    commands: { ownerAllowFrom: ["telegarm:1"], allowFrom: { telgram: [1] } },
    channels: { telegram: { botToken: "1:a", accounts: { support: { botToken: "1:a" } } } },
  };
  expect(await faultsOf(asJson(config))).toEqual([
    'bindings[0].match.channel: there is no channel "Telegram". Did you mean "telegram"?',
    'bindings[1].match.accountId: there is no account "suport". Did you mean "support"?',
    'commands.ownerAllowFrom[0]: there is no channel "telegarm". Did you mean "telegram"?',
    'commands.allowFrom.telgram: there is no channel "telgram". Did you mean "telegram"?',
    expect.stringContaining('has the same token as the account "support"'),
  ]);
  expect(await faultsOf(asJson({ channels: { telegram: { botToken: "1:a", allowFrom: ["alice", "*"] } } }))).toEqual([
    expect.stringContaining("allowFrom[0]: is not an id on this platform"),
  ]);
});

test.each([
  ["discord", { token: "a.b.c" }, "80351110224678912"],
  ["slack", { botToken: "xoxb-1", appToken: "xapp-1" }, "U012AB3CD"],
])("on %s a name among the ids loads, with a warning", async (id, tokens, person) => {
  const { setup, channels } = await load(
    asJson({
      channels: { [id]: { ...tokens, allowFrom: [person, `${id}:${person}`, "*", "alice"] } },
      commands: { ownerAllowFrom: [`${id}:${person}`, `${id}:bob`, "telegram:1"] },
    }),
  );
  expect(strayNames(setup.config, channels)).toEqual([
    expect.stringContaining(`commands.ownerAllowFrom: "bob" is not an id on ${id}`),
    expect.stringContaining(`channels.${id}.allowFrom: "alice" is not an id on ${id}`),
  ]);
});
