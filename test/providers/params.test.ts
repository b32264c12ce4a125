import http from "node:http";
import https from "node:https";
import { expect, onTestFinished, test, vi } from "vitest";
import { recordCall } from "../../src/models/prices/charge.js";
import { runCli } from "../support/cli.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { ask, modelFrom, startStrict, startStrictBot, vendorsAt } from "../support/vendors.js";

const CLAUDE = "anthropic/claude-opus-4-8";
const KEYS = { ANTHROPIC_API_KEY: "a", OPENAI_API_KEY: "o", MINIMAX_API_KEY: "m" };

/** Leaves the model at its vendor's own address, and has every request go to the fake instead. */
async function atItsOwnHost(ref, config = {}, env = KEYS) {
  const strict = await startStrict();
  const send = fetch;
  vi.stubGlobal("fetch", (url, init) => send(strict.url + new URL(url).pathname, init));
  const secure = vi.spyOn(https, "request");
  secure.mockImplementation((url, { agent, ...options }) => http.request(strict.url + url.pathname, options));
  onTestFinished(() => {
    vi.unstubAllGlobals();
    secure.mockRestore();
  });
  return { strict, model: modelFrom(ref, config, env) };
}

test.each([
  ["openai/gpt-5.2", "service_tier", ["priority", undefined, undefined]],
  [CLAUDE, "service_tier", ["auto", "standard_only", undefined]],
  ["minimax/MiniMax-M2.7", "model", ["MiniMax-M2.7-highspeed", "MiniMax-M2.7", "MiniMax-M2.7"]],
  ["minimax/MiniMax-M2.7", "service_tier", [undefined, undefined, undefined]],
])("with fast mode on, off and unset, %s sends as its %s %j", async (ref, field, sent) => {
  const { strict, model } = await atItsOwnHost(ref);
  for (const fast of [true, false, undefined]) await ask(model, { fast });
  expect(strict.requests.map(({ body }) => body[field])).toEqual(sent);
});

test("Anthropic at another address has no fast route, and the person is told", async () => {
  const chat = await startStrictBot([CLAUDE]);
  expect(await chat.say("/fast on")).toEqual([expect.stringContaining(`no effect on ${CLAUDE}`)]);
  await chat.say("hi");
  expect(chat.lastBody()).not.toHaveProperty("service_tier");
});

test("auto is decided for each call, and stays auto", async () => {
  const chat = await startStrictBot(["openai/gpt-5.2"]);
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  chat.strict.respond = () => {
    chat.strict.respond = () => ({ text: ["Done."] });
    vi.setSystemTime(Date.now() + 61_000);
    return { calls: [{ name: "read", input: { path: "." } }] };
  };

  for (const text of ["/fast auto", "look", "again"]) await chat.say(text);
  expect(chat.strict.requests.map(({ body }) => body.service_tier)).toEqual(["priority", undefined, "priority"]);
});

test.each([
  [{ serviceTier: "flex" }, {}],
  [{ service_tier: "flex" }, {}],
  [{ serviceTier: "default" }, { service_tier: "flex" }],
])("a tier in the model's %j or the agent's %j beats fast mode", async (params, own) => {
  const config = { agents: { list: [{ id: "main", params: own }] } };
  const chat = await startStrictBot(["openai/gpt-5.2"], { params: { ...params, maxTokens: 900 }, config });
  await chat.say("/fast on hi");
  expect(chat.lastBody()).toMatchObject({ service_tier: "flex", max_output_tokens: 900 });
});

test("a call is recorded and priced as the model that served it", async () => {
  const priced = (id, output) => ({ id, cost: { input: 0, output } });
  const models = [priced("MiniMax-M2.7", 1), priced("MiniMax-M2.7-highspeed", 2)];
  const { model } = await atItsOwnHost("minimax/MiniMax-M2.7", { models: { providers: { minimax: { models } } } });
  const record = async (fast) => recordCall(model, (await ask(model, { fast })).usage).usage;

  expect(await record(false)).toMatchObject({ servedModel: "MiniMax-M2.7", cost: { nanoUsd: 40_000 } });
  expect(await record(true)).toMatchObject({ servedModel: "MiniMax-M2.7-highspeed", cost: { nanoUsd: 80_000 } });
});

test.each([0, 0.5, 1.5])("a temperature of %d reaches Claude within its range", async (temperature) => {
  const chat = await startStrictBot(["anthropic/claude-sonnet-4-6"], { params: { temperature } });
  expect(await chat.say("/think off hi")).toEqual(["Fine."]);
  expect(chat.lastBody().temperature).toBe(Math.min(temperature, 1));
});

const short = '"cache_control":{"type":"ephemeral"}';
const long = '"cache_control":{"type":"ephemeral","ttl":"1h"}';
const point = '"cachePoint":{"type":"default"}';

test.each([
  [CLAUDE, undefined, [short, short, short]],
  [CLAUDE, "long", [long, long, long]],
  [CLAUDE, "none", []],
  ["amazon-bedrock/anthropic.claude-opus-4-8", "short", [point, point, point]],
  ["amazon-bedrock/anthropic.claude-opus-4-8", "long", Array(3).fill('"cachePoint":{"type":"default","ttl":"1h"}')],
  ["amazon-bedrock/anthropic.claude-opus-4-8", "none", []],
  ["amazon-bedrock/anthropic.claude-sonnet-4-20250514-v1:0", "long", [point, point, point]],
  ["amazon-bedrock/meta.llama3-70b-instruct-v1:0", "long", []],
  ["openrouter/anthropic/claude-opus-4.8", "long", [long, long, long]],
  ["openrouter/~anthropic/claude-opus-latest", "short", [short, short, short]],
  ["openrouter/openai/gpt-5.2", "long", []],
  ["openai/gpt-5.2", "short", []],
  ["openai/gpt-5.2", "long", ['"prompt_cache_retention":"24h"']],
  ["openai/gpt-5.6-sol", "none", ['"prompt_cache_options":{"mode":"explicit"}']],
])("%s with a cacheRetention of %s", async (ref, cacheRetention, markers) => {
  const chat = await startStrictBot([ref], { params: { cacheRetention } });
  for (const text of ["one", "two", "three"]) await chat.say(text);
  expect(JSON.stringify(chat.lastBody()).match(/"\w*cache\w*":(\{[^}]*\}|"\w+")/g) ?? []).toEqual(markers);
});

test("an OAuth token goes as a bearer, under Natter's name, and never with the context-1m beta", async () => {
  const headers = { "Anthropic-Beta": "context-1m-2025-08-07, some-beta" };
  const agents = { defaults: { models: { [CLAUDE]: { params: { context1m: true } } } } };
  const config = { agents, models: { providers: { anthropic: { headers } } } };
  const { strict, model } = await atItsOwnHost(CLAUDE, config, { ANTHROPIC_OAUTH_TOKEN: "sk-ant-oat01-x" });
  await ask(model, { params: model.params });
  await ask(model, { apiKey: "sk-ant-api03-x" });

  const names = ["authorization", "x-api-key", "anthropic-beta", "user-agent"];
  expect(strict.requests.map(({ headers }) => names.map((name) => headers[name]))).toEqual([
    ["Bearer sk-ant-oat01-x", undefined, "some-beta,oauth-2025-04-20", "natter"],
    [undefined, "sk-ant-api03-x", "some-beta", "natter"],
  ]);
});

test.each([
  ["anthropic/claude-sonnet-4-5", 200_000, true],
  ["anthropic/claude-sonnet-4-6", 1_000_000, true],
  ["amazon-bedrock/eu.anthropic.claude-opus-4-7", 1_000_000, true],
  ["anthropic/claude-opus-9", 1_000_000, true],
  ["openrouter/anthropic/claude-opus-4.8", 1_000_000, true],
  ["openai/gpt-5.6-terra", 922_000, true],
  ["openai/o3-mini", 200_000, false],
  ["google/gemini-4-pro", 1_048_576, true],
  ["deepseek/deepseek-v4-flash", 1_000_000, false],
  ["deepseek/deepseek-flash", 1_000_000, true],
  ["openrouter/~deepseek/deepseek-flash-latest", 1_000_000, true],
  ["zai/glm-4.6v", 128_000, true],
  ["minimax/MiniMax-M2.7", 204_800, false],
  ["openai/never-heard-of", 128_000, false],
])("%s has a window of %i (images: %s)", (ref, contextWindow, seesImages) => {
  const model = modelFrom(ref, vendorsAt("http://127.0.0.1:1"));
  expect([model.contextWindow, model.input?.includes("image") ?? false]).toEqual([contextWindow, seesImages]);
});

test("a proxy's models are known by its API", () => {
  const providers = { proxy: { api: "anthropic-messages", baseUrl: "http://127.0.0.1:1" } };
  const model = modelFrom("proxy/claude-sonnet-4-6", { models: { providers } });
  expect(model).toMatchObject({ contextWindow: 1_000_000, thinking: { defaultLevel: "adaptive" } });
});

test("natter models list", async () => {
  const cwd = scratchFolder();
  const providers = { zai: { models: [{ id: "glm-4.7", cost: { input: 0.6, output: 2.2 } }] } };
  const config = { models: { providers }, agents: { defaults: { models: { [CLAUDE]: { alias: "opus" } } } } };
  writeFiles(cwd, { "natter.json": JSON.stringify(config) });

  const { stdout } = await runCli(["models", "list"], { cwd, env: { ...KEYS, ZAI_API_KEY: "z" } });
  expect(stdout.split("\n")).toEqual([
    "Model                             Window  Input        $ per 1m in / out  Price from     Fast  Default  Thinking levels",
    "zai/glm-4.7                       200k    text         0.6 / 2.2          configuration  no    on       off, on",
    "anthropic/claude-opus-4-8 (opus)  1m      text, image  5 / 25             bundled table  yes   off      off, minimal, low, medium, high, xhigh, adaptive, max",
    "",
  ]);
});
