import { defineTool } from "natter";
import { expect, test } from "vitest";
import { z } from "zod";
import { READER, startGateway } from "../gateway/support.js";
import { runCli } from "../support/cli.js";
import { freePort, startRedis } from "../support/redis.js";
import { scratchFolder } from "../support/scratch.js";

// None has the shape of a vendor's token, so each is hidden only if the bot knows it for a secret.
const PLANTED = {
  modelKey: "planted-model-key",
  envKey: "planted-key-from-the-environment",
  awsKey: "planted-aws-key",
  awsSession: "planted-aws-session",
  modelHeader: "planted-model-header",
  gateway: "planted-gateway-token-of-some-length",
  redis: "planted/redis@password",
  mcpEnv: "planted-mcp-variable",
  mcpHeader: "planted-mcp-header",
  mcpQuery: "planted-mcp-query",
  plugin: 'planted-"plugin"-secret',
};
const leaksIn = (value) => JSON.stringify(value).match(/planted[^ ]{0,30}|not-a-real-token/g) ?? [];
const redisUrlAt = (port) => `redis://:${encodeURIComponent(PLANTED.redis)}@127.0.0.1:${port}`;

test("no secret reaches a chat, a log, a metric or a prompt, though everything that fails quotes them all", async () => {
  const redis = await startRedis(["--requirepass", PLANTED.redis]);
  let everything = "";
  const fail = () => {
    throw new Error(everything);
  };
  const plugin = {
    name: "Leaky",
    secrets: [PLANTED.plugin],
    setup(api) {
      api.addTool(defineTool({ name: "fails", description: "Fails.", input: z.object({}), run: fail }));
      api.addTool(defineTool({ name: "tells", description: "Tells.", input: z.object({}), run: () => everything }));
      api.beforeTurn((turn) => {
        turn.trace(everything);
        turn.addContext(everything);
      });
      api.beforeTurn(fail);
      api.afterTurn(fail);
    },
  };
  const servers = {
    local: { command: "/bin/sh", args: ["-c", 'echo "bad $API_KEY" >&2; exit 1'], env: { API_KEY: PLANTED.mcpEnv } },
    remote: {
      url: `http://127.0.0.1:${await freePort()}/mcp?api_key=${PLANTED.mcpQuery}`,
      headers: { Authorization: `Bearer ${PLANTED.mcpHeader}` },
    },
  };
  const mock = { apiKey: PLANTED.modelKey, headers: { "Proxy-Authorization": `Bearer ${PLANTED.modelHeader}` } };
  const bot = await startGateway({
    plugins: [plugin],
    env: {
      OPENAI_API_KEY: PLANTED.envKey,
      AWS_ACCESS_KEY_ID: "id",
      AWS_SECRET_ACCESS_KEY: PLANTED.awsKey,
      AWS_SESSION_TOKEN: PLANTED.awsSession,
    },
    config: {
      models: { providers: { mock } },
      agents: { defaults: { models: { "openai/gpt-5": {}, "amazon-bedrock/amazon.nova-pro-v1:0": {} } } },
      queue: { redisUrl: redisUrlAt(redis.port) },
      gateway: { auth: { token: PLANTED.gateway } },
      mcp: { servers },
      logging: { level: "debug" },
    },
  });
  everything = `quoted: ${[...Object.values(PLANTED), bot.telegram.token].join(" ")}`;

  await bot.say("/verbose full /trace on");
  bot.model.script.push({ calls: ["fails", "tells"].map((name) => ({ name, input: {} })) });
  await bot.say("use the tools");
  for (const status of [400, 401, 402, 404]) {
    bot.model.script.push({ error: { status, message: everything } });
    await bot.say(`fail with ${status}`);
  }
  bot.telegram.failures.push({ status: 403, description: everything });
  await bot.say("refused by the platform");
  for (const command of ["/status", "/model", "/context", "/whoami"]) await bot.say(command);
  await expect.poll(() => JSON.stringify(bot.logs)).toContain("bad [secret]");

  const metrics = await (await fetch(`${bot.url}/metrics`, { headers: { authorization: `Bearer ${READER}` } })).text();
  const places = { chat: bot.telegram.everShown, log: bot.logs, prompt: bot.model.requests.map(({ body }) => body) };
  for (const [place, content] of Object.entries(places)) {
    expect(JSON.stringify(content), place).toContain("quoted: [secret]");
    expect.soft([...new Set(leaksIn(content))], place).toEqual([]);
  }
  expect(metrics).toContain("natter_failed_sends_total");
  expect(leaksIn(metrics)).toEqual([]);
});

test.each([
  ["a syntax error", "natter.json5", `{ gateway: { auth: { token: "${PLANTED.gateway}" oops } } }`, "not valid JSON5"],
  ["bad YAML", "natter.yaml", `gateway: { auth: { token: ${PLANTED.gateway} ]`, "not valid YAML"],
  ["a key in the wrong place", "natter.json5", '{ gateway: { auth: "${KEY}" } }', "gateway.auth"],
  ["a malformed Redis address", "natter.json5", '{ queue: { redisUrl: "redis//:${KEY}@x" } }', "redisUrl"],
])("a start that fails on %s prints no secret", async (_, name, text, cause) => {
  const result = await runCli(["start"], { cwd: scratchFolder({ [name]: text }), env: { KEY: PLANTED.envKey } });
  expect(result.stderr).toContain(cause);
  expect(leaksIn(result)).toEqual([]);
});

test("nor does a start with the wrong Redis password", async () => {
  const { port } = await startRedis(["--requirepass", "another"]);
  const cwd = scratchFolder({ "natter.json5": "{ gateway: { port: 0 }, models: { pricing: { enabled: false } } }" });
  const result = await runCli(["start"], { cwd, env: { REDIS_URL: redisUrlAt(port) } });
  expect(result.stderr).toContain("Redis");
  expect(leaksIn(result)).toEqual([]);
});
