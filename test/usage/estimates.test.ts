import { expect, onTestFinished, test } from "vitest";
import { en } from "../../src/base/texts/en.js";
import { chargeFor, smallestCapInTokens, worstCaseOf } from "../../src/chat/budgets/estimate.js";
import { makeUsage } from "../../src/core/provider/usage.js";
import { sendJson, serveOnLoopback } from "../../src/testing/http.js";
import { voiceNote } from "../attachments/support.js";
import { startBot } from "../support/bot.js";
import { modelFrom } from "../support/vendors.js";
import { MEMBER, STRANGER } from "../support/world.js";

const COST = { input: 2, output: 10, cacheRead: 0.2, longContext: [{ aboveTokens: 1000, input: 4, output: 15 }] };
const priced = (ref, cost = COST) => {
  const [provider, id] = ref.split("/");
  return modelFrom(ref, { models: { providers: { [provider]: { apiKey: "unused", models: [{ id, cost }] } } } });
};
const budgetLine = async (chat, options) => (await chat.say("/status", options))[0].match(/💰.*/)?.[0];

test.each([
  ["a known price", { input: 100, output: 10 }, {}, 300_000, 0],
  ["an unknown tier", { input: 100, output: 10 }, { servedTier: "priority" }, 750_000, 1],
  ["a discounted tier", { input: 100, output: 10 }, { servedTier: "flex" }, 300_000, 1],
  // (100 × $4 + 2,000 × $0.40 + 10 × $15) × 2.5
  ["a long prompt with no cache price", { input: 100, cacheRead: 2000, output: 10 }, {}, 3_375_000, 1],
])("a call with %s counts against a cap in dollars", (_, counts, served, usd, estimates) => {
  expect(chargeFor(priced("openai/gpt-5.5"), { ...makeUsage(counts), ...served })).toMatchObject({ usd, estimates });
});

test.each([
  ["the standard price", "openai/gpt-5.5", {}, false, 100, 300_000],
  ["a long prompt", "openai/gpt-5.5", {}, false, 2000, 8_150_000],
  ["a fast tier", "openai/gpt-5.5", {}, true, 100, 750_000],
  ["a tier that the provider chooses", "anthropic/claude-sonnet-4-5", {}, true, 100, 750_000],
  ["an hour's cache", "anthropic/claude-sonnet-4-5", { cacheRetention: "long" }, false, 100, 500_000],
  ["no more cache than the model has", "google/gemini-2.5-pro", { cacheRetention: "long" }, false, 100, 300_000],
])("a reservation allows for %s", (_, ref, params, fast, inputTokens, usd) => {
  expect(worstCaseOf({ model: priced(ref), params, fast }, inputTokens)(10).usd).toBe(usd);
});

test.each([
  [[], COST, Infinity],
  [
    [
      { unit: "tokens", limit: 200_000 },
      { unit: "usd", limit: 1e9 },
    ],
    COST,
    200_000,
  ],
  [
    [
      { unit: "tokens", limit: 200_000 },
      { unit: "usd", limit: 1e8 },
    ],
    { ...COST, cacheWrite: 2 },
    50_000,
  ],
  [[{ unit: "usd", limit: 0 }], { input: 0, output: 0 }, Infinity],
])("the smallest of %j at a price of %j buys %d tokens", (caps, cost, tokens) => {
  expect(smallestCapInTokens(caps, priced("openai/gpt-5.5", cost))).toBe(tokens);
});

test("a call with no cost counts at an estimate, whether the budget came before it or after", async () => {
  const usage = { ...makeUsage({ input: 100_000 }), servedTier: "priority" };
  const acme = {
    id: "acme",
    describeModel: () => ({ cost: { input: 2, output: 0 }, contextWindow: 1e6 }),
    call: async () => ({ text: "ok", reasoning: "", toolCalls: [], ending: "complete", usage }),
  };
  const models = { providers: { mock: { models: [{ id: "deep", cost: { input: 0, output: 0 } }] } } };
  const chat = await startBot({ providers: [acme], config: { models, agents: { defaults: { model: "acme/one" } } } });
  await chat.say("hi");

  await chat.restart({ budgets: { sender: { daily: { usd: 2 } } } });
  expect(await budgetLine(chat)).toContain("about $1.50 of $2.00 left");
  await chat.say("hi");
  expect(await budgetLine(chat)).toContain("about $1.00 of $2.00 left");
  expect((await chat.say("/usage cost"))[0]).not.toContain("$");
});

test("a prompt that the provider has counted is not reserved at a lower estimate", async () => {
  const chat = await startBot({ config: { budgets: { sender: { daily: { tokens: 100_000 } } } } });
  chat.model.script.push({ text: "Hi.", usage: { prompt_tokens: 60_000, completion_tokens: 1 } });
  await chat.say("hi", { from: MEMBER });

  expect(await chat.say("again", { from: MEMBER })).toEqual([en.failure.own_daily_budget]);
  await chat.say("/new", { from: MEMBER });
  expect(await chat.say("afresh", { from: MEMBER })).toEqual(["echo: afresh"]);
});

test("what would not fit a whole budget is not told to wait for midnight, and leaves the owner's warning", async () => {
  const chat = await startBot({ config: { budgets: { agent: { daily: { tokens: 5000 } } } } });
  expect(await chat.say("word ".repeat(4000), { from: MEMBER })).toEqual([en.failure.exceeds_budget]);

  chat.model.script.push({ text: "Hi.", usage: { prompt_tokens: 1000, completion_tokens: 3500 } });
  expect(await chat.say("hi", { from: MEMBER })).toEqual(["Hi."]);
  await expect.poll(chat.shown).toEqual([expect.stringContaining("4.5k of 5k tokens used")]);
});

test("a stranger's voice notes count, even with no words in them, and are not transcribed past the cap", async () => {
  let transcribed = 0;
  const server = await serveOnLoopback((_, response) => {
    transcribed += 1;
    sendJson(response, 200, { text: "" });
  });
  onTestFinished(server.close);
  const chat = await startBot({
    config: {
      budgets: { stranger: { daily: { tokens: 14_000 } } },
      channels: { telegram: { dmPolicy: "open" } },
      tools: { media: { audio: { baseUrl: server.url, model: "ears" } } },
    },
  });
  const speak = (from) => chat.say(undefined, { from, voice: chat.telegram.upload(voiceNote(150)) });
  const silent = [en.attachment.no_text(en.attachment.unnamed)];

  expect([await speak(STRANGER), await speak(STRANGER)]).toEqual([silent, silent]);
  expect(await speak(STRANGER)).toEqual([en.failure.own_daily_budget]);
  expect(transcribed).toBe(2);
  expect(await speak(MEMBER)).toEqual(silent);
  // The model also hears where the two recordings were kept.
  expect(await chat.say("hi", { from: STRANGER })).toEqual([expect.stringMatching(/^echo: .*\nhi$/s)]);
});

test("a sub-agent spends from the budget of whoever asked, and stops at its cap", async () => {
  const chat = await startBot({ config: { budgets: { sender: { daily: { tokens: 30_000 } } } } });
  const usage = { prompt_tokens: 1000, completion_tokens: 9000 };
  chat.model.script.push({ calls: [{ name: "sessions_spawn", input: { task: "Look around." } }], usage });
  chat.model.respond = () => ({ calls: [{ name: "read", input: { path: "." } }], usage });

  expect(await chat.say("go")).toContain(en.failure.own_daily_budget);
  expect(chat.model.requests.map(({ body }) => JSON.stringify(body).includes("You are a sub-agent"))).toEqual([
    false,
    true,
    true,
  ]);
  expect(await budgetLine(chat)).toContain("0 of 30k tokens left");
});
