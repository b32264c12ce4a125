import fc from "fast-check";
import { expect, test } from "vitest";
import { THINKING_LEVELS } from "../../src/core/provider/thinking.js";
import { never } from "../support/scratch.js";
import { ADAPTERS, startStrictBot } from "../support/vendors.js";

const read = { name: "read", input: { path: "." } };
const SIGNED = [...ADAPTERS.slice(0, 5), ["OpenRouter", "openrouter/anthropic/claude-sonnet-4.6", {}]];
const SIGNATURE = /"(signature|thoughtSignature|encrypted_content)":"[\w+/]{43}="/;

test.each(SIGNED)("%s gets its signed reasoning back after a restart, and no other does", async (_, ref, params) => {
  const chat = await startStrictBot([ref, "minimax/MiniMax-M3", "deepseek/deepseek-v4-pro"], { params });
  chat.strict.script.push({ reasoning: "A private thought.", calls: [read] });
  await chat.say("hi");
  await chat.restart();
  await chat.say("again");
  expect(JSON.stringify(chat.lastBody())).toMatch(SIGNATURE);

  for (const other of ["minimax/MiniMax-M3", "deepseek/deepseek-v4-pro"]) {
    await chat.say(`/model ${other} and you?`);
    expect(JSON.stringify(chat.lastBody())).not.toMatch(SIGNATURE);
    expect(JSON.stringify(chat.lastBody())).not.toContain("private thought");
  }
  expect(chat.strict.refusals).toEqual([]);
});

test.each(SIGNED)("when %s rejects old reasoning, one retry goes without it, for good", async (_, ref, params) => {
  const chat = await startStrictBot([ref], { params });
  await chat.say("hi");
  chat.strict.respond = () => {
    chat.strict.respond = () => ({ text: ["Done."] });
    chat.strict.signingKey = "another account's";
    return { calls: [read] };
  };

  expect(await chat.say("look")).toEqual(["Done."]);
  await chat.restart();
  expect(await chat.say("more")).toEqual(["Done."]);
  expect(chat.strict.refusals).toHaveLength(1);
});

test("a rejection that the repair does not cure ends in one sentence", async () => {
  const chat = await startStrictBot(["anthropic/claude-sonnet-4-6"]);
  await chat.say("hi");
  chat.strict.respond = () => ({ error: { status: 400, message: "Invalid `signature` in `thinking` block" } });
  expect(await chat.say("again")).toEqual([expect.stringContaining("rejected that request")]);
  expect(chat.strict.requests).toHaveLength(3);
});

test("half of an emoji does not get a request refused", async () => {
  const chat = await startStrictBot(["anthropic/claude-sonnet-4-6"]);
  expect(await chat.say("cut \uD83D here, whole 😀 there")).toEqual(["Fine."]);
  expect(await chat.say("again")).toEqual(["Fine."]);
  expect(chat.lastBody().messages[0].content[0].text).toContain("cut \uFFFD here, whole 😀 there");
});

test("DeepSeek gets its reasoning back in a tool loop", async () => {
  const chat = await startStrictBot(["deepseek/deepseek-v4-pro"]);
  chat.strict.script.push({ reasoning: "I should look.", calls: [read] });
  await chat.say("hi");
  expect(chat.lastBody().messages[2].reasoning_content).toBe("I should look.");
});

const WALKED =
  `anthropic/claude-sonnet-4-5 anthropic/claude-sonnet-4-6 anthropic/claude-opus-4-8 anthropic/claude-opus-5-5
  amazon-bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0 amazon-bedrock/amazon.nova-pro-v1:0 minimax/MiniMax-M2.7
  minimax/MiniMax-M3 openai/gpt-4.1 openai/gpt-5-mini openai/gpt-5.6-sol google/gemini-2.5-pro google/gemini-3.8-flash
  deepseek/deepseek-v4-pro openrouter/moonshotai/kimi-k2.6 openrouter/anthropic/claude-sonnet-4.6 ollama/qwen3
  ollama/llama3.3 zai/glm-5.2 moonshot/kimi-k2.6 moonshot/kimi-k2.7-code`.split(/\s+/);

test("a walk of 1,000 steps through models, levels, tools, stops and restarts draws no 400", async () => {
  const fallbacks = ["anthropic/claude-sonnet-4-5", "google/gemini-3.8-flash"];
  const defaults = {
    model: { primary: WALKED[0], fallbacks },
    models: { "openai/gpt-5.6-sol": { params: { transport: "websocket" } } },
  };
  const chat = await startStrictBot(WALKED, { params: { temperature: 0.5 }, config: { agents: { defaults } } });
  const { script, requests, refusals } = chat.strict;

  async function turn(...answers) {
    script.splice(0, Infinity, ...answers);
    return (await chat.say("go on")).at(-1);
  }
  const answered = async (...answers) => expect(await turn(...answers), refusals.join()).toMatch(/Fine\.$/);
  const pick = (list, n) => list[n % list.length];
  const steps = {
    model: (n) => chat.say(`/model ${pick(WALKED, n)}`),
    level: (n) => chat.say(`/think ${pick(THINKING_LEVELS, n)}`),
    fast: (n) => chat.say(`/fast ${pick(["on", "off", "auto"], n)}`),
    talk: () => answered(),
    tools: (n) => answered({ text: pick([[], ["Looking."], ["\n"]], n), calls: [read, read] }, { calls: [read] }),
    "fall back in a tool loop": () => answered({ calls: [read] }, { error: { status: 404 } }),
    "fail in a tool loop": () => turn({ calls: [read] }, { text: [] }),
    "run out of tokens": () => turn({ text: ["So"], calls: [read], ending: "length" }),
    async abort(n) {
      script.splice(0, Infinity, ...Array(n % 2).fill({ calls: [read] }), { text: ["Half"], hold: never() });
      const receipt = await chat.send("go on");
      await expect.poll(() => script.length).toBe(0);
      await chat.say("/stop");
      await receipt.settled();
    },
    restart: (n) => (n % 3 === 0 ? chat.restart() : chat.say(pick(["/new", "/compact"], n))),
  };

  const step = fc.tuple(fc.constantFrom("model", "level", ...Object.keys(steps)), fc.nat());
  for (const [name, n] of fc.sample(fc.noBias(step), 1000)) await steps[name](n);

  expect(refusals).toEqual([]);
  expect(new Set(requests.map(({ model }) => model)).size).toBeGreaterThanOrEqual(WALKED.length - 2);
}, 240_000);
