import { expect, onTestFinished, test, vi } from "vitest";
import { makeUsage } from "../../src/core/provider/usage.js";
import { recordCall } from "../../src/models/prices/charge.js";
import { modelFrom, startStrictBot } from "../support/vendors.js";

const KEYS = { ANTHROPIC_API_KEY: "a", OPENAI_API_KEY: "o", MINIMAX_API_KEY: "m", DEEPSEEK_API_KEY: "d" };
const SONNET = "anthropic/claude-sonnet-4-5";

const modelOf = (ref, models = {}) => modelFrom(ref, { models }, KEYS);
const costOf = (model, usage) => recordCall(model, { ...usage, ...makeUsage(usage) }).usage.cost?.nanoUsd;
const priced = (cost, ...others) =>
  modelOf("own/m", { providers: { own: { baseUrl: "http://127.0.0.1:1", models: [{ id: "m", cost }, ...others] } } });

const COST = {
  input: 3,
  output: 15,
  cacheRead: 0.3,
  cacheWrite: 3.75,
  longContext: [
    { aboveTokens: 500_000, input: 9, output: 30, cacheRead: 0.9, cacheWrite: 11 },
    { aboveTokens: 200_000, input: 6, output: 22.5, cacheRead: 0.6, cacheWrite: 7.5, cacheWrite1h: 13 },
  ],
  serviceTiers: { priority: { input: 5, output: 25 } },
};

test.each([
  // 3,000 + 1,500 + 600 + 30 × 3.75 + 20 × 6 millionths
  [
    "cache writes by lifetime",
    { input: 1000, output: 100, cacheRead: 2000, cacheWrite: 50, cacheWrite1h: 20 },
    5_332_500,
  ],
  ["a prompt at the threshold", { input: 200_000, output: 10 }, 600_150_000],
  // 6 + 225 + 120,000 + 130
  [
    "one past it, with its cache",
    { input: 1, output: 10, cacheRead: 200_000, cacheWrite: 10, cacheWrite1h: 10 },
    120_361_000,
  ],
  ["the highest step that is passed", { input: 600_000 }, 5_400_000_000],
  ["the default tier", { input: 10, servedTier: "default" }, 30_000],
  ["the priority tier", { input: 10, output: 2, servedTier: "PRIORITY" }, 100_000],
  ["a tier with no price", { input: 10, servedTier: "flex" }, undefined],
  ["a tier named like a built-in", { input: 10, servedTier: "constructor" }, undefined],
  ["a tier with no cache price", { input: 10, cacheRead: 5, servedTier: "priority" }, undefined],
  ["a tier with no long-context price", { input: 200_001, servedTier: "priority" }, undefined],
  ["a count that is no count", { input: -5, output: 1.5 }, undefined],
])("%s", (_, usage, nanoUsd) => expect(costOf(priced(COST), usage)).toBe(nanoUsd));

test("a price of 0 is a price, and a cache price that is left out is the input price", () => {
  expect(costOf(priced({ input: 0, output: 0 }), { input: 10, output: 10 })).toBe(0);
  expect(costOf(priced({ input: 0.1, output: 0.2 }), { input: 1, output: 1, cacheRead: 3, cacheWrite: 4 })).toBe(1000);
});

test("a configured price holds under whatever name the server answers, unless that name has its own", () => {
  const model = priced({ input: 1, output: 1 }, { id: "big", cost: { input: 7, output: 7 } });
  expect(costOf(model, { input: 1, servedModel: "/models/m.gguf" })).toBe(1000);
  expect(costOf(model, { input: 1, servedModel: "big" })).toBe(7000);
});

test("the bundled table has long-context and one-hour prices", () => {
  const model = modelOf(SONNET);
  expect(model.cost).toMatchObject({ input: 3, output: 15 });
  expect(costOf(model, { input: 100, cacheWrite: 30, cacheWrite1h: 10 })).toBe(435_000);
  expect(costOf(model, { input: 300_000, output: 1000 })).toBe(1_822_500_000);
  expect(costOf(model, { input: 100, servedTier: "priority" })).toBeUndefined();
});

test("a call is priced as the model that answered", () => {
  const served = (servedModel) => costOf(modelOf(SONNET), { input: 1, servedModel });
  expect(["claude-sonnet-4-5-20250929", "claude-opus-4-8", "unheard-of"].map(served)).toEqual([3000, 5000, undefined]);
  expect(costOf(modelOf("minimax/MiniMax-M2.7"), { output: 1, servedModel: "MiniMax-M2.7-highspeed" })).toBe(2400);
});

test("the bundled table follows the date and the hour", () => {
  onTestFinished(() => void vi.useRealTimers());
  const at = (time, model, usage) => {
    vi.setSystemTime(time);
    return costOf(model, usage);
  };
  const [deepseek, gpt] = [modelOf("deepseek/deepseek-v4-pro"), modelOf("openai/gpt-5.4-mini")];
  expect(at("2026-12-01T02:00Z", deepseek, { input: 1 })).toBe(1320);
  expect(at("2026-12-01T12:00Z", deepseek, { input: 1 })).toBe(660);
  expect(at("2026-12-01T12:00Z", gpt, { input: 1, servedTier: "priority" })).toBe(1500);
  expect(at("2026-01-01T12:00Z", gpt, { input: 1, servedTier: "priority" })).toBeUndefined();
});

test.each([
  ["pricing is off", SONNET, { pricing: { enabled: false } }],
  ["the vendor is at another address", SONNET, { providers: { anthropic: { baseUrl: "http://127.0.0.1:1" } } }],
  ["a custom server shares the name", "own/gpt-5.2", { providers: { own: { baseUrl: "http://127.0.0.1:1" } } }],
  ["the model is local", "ollama/deepseek-chat", {}],
])("nothing is looked up when %s", (_, ref, models) => {
  const model = modelOf(ref, models);
  expect([model.cost, ...model.prices.wantedFrom("litellm"), ...model.prices.wantedFrom("openrouter")]).toEqual([
    undefined,
  ]);
});

test("spelling out the vendor's own address changes nothing", () => {
  const providers = { anthropic: { baseUrl: "https://api.anthropic.com/" } };
  expect(modelOf(SONNET, { providers }).cost.input).toBe(3);
});

test("a catalog beats the table, which still prices a tier that the catalog lacks", () => {
  const model = modelOf("openai/gpt-5.4-mini");
  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime("2026-12-01");
  model.prices.learn("openrouter", "gpt-5.4-mini", { input: 0.7, output: 4 });
  expect(costOf(model, { input: 1 })).toBe(700);
  expect(costOf(model, { input: 1, servedTier: "priority" })).toBe(1500);
});

test("a configured price applies with the AWS SDK's own credentials too", async () => {
  const id = "us.anthropic.claude-sonnet-4-6-v1:0";
  const bedrock = { auth: "aws-sdk", models: [{ id, cost: { input: 0, output: 25_000, cacheWrite1h: 0 } }] };
  const config = { models: { providers: { "amazon-bedrock": bedrock } } };
  const chat = await startStrictBot([`amazon-bedrock/${id}`], { config });
  await chat.say("hi");
  expect((await chat.say("/status"))[0]).toMatch(/40 out.*\$1\.00/s);
});
