import { expect, onTestFinished, test, vi } from "vitest";
import { DAY_MS } from "../../src/base/time.js";
import { makeUsage } from "../../src/core/provider/usage.js";
import { CATALOG_READERS } from "../../src/models/prices/catalogs.js";
import { sendJson, serveOnLoopback } from "../../src/testing/http.js";
import { startBot } from "../support/bot.js";
import { spawnIn } from "../support/cli.js";
import { skipAhead } from "../support/clocks.js";
import { BACKENDS } from "../support/world.js";

const entry = (litellm_provider, input, more) => ({
  litellm_provider,
  input_cost_per_token: input,
  output_cost_per_token: 1e-5,
  ...more,
});
const LITELLM = { sample_spec: { input_cost_per_token: "text" }, "acme/one": entry("acme", 2e-6) };
const OPENROUTER = { data: [{ id: "acme/one", pricing: { prompt: "0.000004", completion: "0.00002" } }] };

/** A million tokens in, so that a reply costs the input price. */
const acme = {
  id: "acme",
  priceListing: (id) => ({ litellm: "acme", openrouter: `acme/${id}` }),
  call: async () => ({
    text: "ok",
    reasoning: "",
    toolCalls: [],
    ending: "complete",
    usage: makeUsage({ input: 1e6 }),
  }),
};

const json = (body) => (response) => sendJson(response, 200, body);

async function start(answers, { backend, models, model = "acme/one" } = {}) {
  const asked = [];
  const server = await serveOnLoopback(({ url }, response) => {
    asked.push(url);
    return answers[url.slice(1)](response);
  });
  onTestFinished(() => server.close());
  const catalogs = { litellm: `${server.url}/litellm`, openrouter: `${server.url}/openrouter` };
  const config = { models: { pricing: { enabled: true, catalogs }, ...models }, agents: { defaults: { model } } };
  const chat = await startBot({ backend, config, providers: [acme] });

  await chat.say("/usage full");
  async function cost() {
    const reply = (await chat.say("hi")).join("\n");
    expect(reply).toContain(model);
    return /\$[\d.]+/.exec(reply)?.[0];
  }
  const warnings = () => chat.logs.map(({ msg }) => msg).filter((msg) => msg.startsWith("No prices"));
  return { ...chat, asked, cost, warnings };
}

test.each(BACKENDS)("prices arrive in the background, and outlive a restart and an outage (%s)", async (backend) => {
  const answers = { litellm: json(LITELLM), openrouter: json({ data: [{ ...OPENROUTER.data[0], id: "other" }] }) };
  const chat = await start(answers, { backend });
  await expect.poll(chat.cost).toBe("$2.00");

  await chat.restart();
  await expect.poll(chat.cost).toBe("$2.00");
  expect(chat.asked.filter((url) => url === "/litellm")).toHaveLength(1);

  await chat.stop();
  answers.litellm = json({ error: "moved" });
  skipAhead(2 * DAY_MS);
  await chat.restart();
  await expect.poll(chat.warnings).toHaveLength(1);
  expect(await chat.cost()).toBe("$2.00");
});

test("a catalog that never answers delays no turn, no stop and not the other catalog", async () => {
  const chat = await start({ litellm() {}, openrouter: json(OPENROUTER) });
  await expect.poll(chat.cost).toBe("$4.00");
  await chat.stop();
  expect(chat.warnings()).toEqual([]);
});

test.each([
  ["HTTP 503", (response) => sendJson(response, 503, LITELLM)],
  ["the answer is not JSON", (response) => response.end("<html>")],
  ["the answer is too large", (response) => response.end(JSON.stringify(LITELLM).padEnd(17 * 1024 * 1024))],
  ["the answer holds no prices", json([null])],
  ["the request failed", (response) => response.destroy()],
])("%s: the bot answers, with no cost", async (why, answer) => {
  const chat = await start({ litellm: answer, openrouter: answer });
  await expect.poll(chat.warnings).toEqual([expect.stringContaining(why), expect.stringContaining(why)]);
  expect(await chat.cost()).toBeUndefined();
  expect(chat.shown().at(-1)).toContain("ok");
});

test("a catalog is not parsed on the thread that runs turns", async () => {
  const parse = vi.spyOn(JSON, "parse");
  onTestFinished(() => parse.mockRestore());
  const chat = await start({ litellm: json(LITELLM), openrouter: json(OPENROUTER) });
  await expect.poll(chat.cost).toBe("$2.00");
  expect(parse.mock.calls.filter(([text]) => String(text).includes("sample_spec"))).toEqual([]);
});

test.each([
  [
    "a configured price",
    { models: { providers: { acme: { models: [{ id: "one", cost: { input: 9, output: 9 } }] } } } },
    "$9.00",
  ],
  ["the demo", { model: "demo/offline" }, "$0.00"],
  ["a custom server", { model: "mock/plain" }, undefined],
])("no catalog is asked about %s", async (_, options, cost) => {
  const chat = await start({}, options);
  expect(await chat.cost()).toBe(cost);
  expect(chat.asked).toEqual([]);
});

test("natter models list says where each price came from", async () => {
  const refs = ["anthropic/claude-opus-4-8", "anthropic/claude-sonnet-4-5", "anthropic/claude-haiku-4-5"];
  const chat = await start({
    litellm: json({ "claude-opus-4-8": entry("anthropic", 7e-6) }),
    openrouter: json({ data: [{ ...OPENROUTER.data[0], id: "anthropic/claude-sonnet-4.5" }] }),
  });
  chat.config.models.providers.anthropic = { apiKey: "unused", models: refs.map((ref) => ({ id: ref.split("/")[1] })) };
  chat.config.agents.defaults.model = "mock/smart";
  await chat.restart();

  const listed = async () => (await spawnIn(chat, ["models", "list"]).ended).stdout;
  await expect.poll(listed).toMatch(/opus-4-8 .* 7 \/ 10 +LiteLLM .*\n.*sonnet-4-5 .* 4 \/ 20 +OpenRouter/);
  expect(await listed()).toMatch(
    /smart .* 3 \/ 15 +configuration .*\n.*plain .* unknown +- [\s\S]*haiku-4-5 .* 1 \/ 5 +bundled table/,
  );
});

const fromLiteLlm = (found, key = "m") =>
  CATALOG_READERS.litellm({ ...LITELLM, [key]: found })({ modelId: "m", name: "acme" });
const fromOpenRouter = (pricing) =>
  CATALOG_READERS.openrouter({
    data: [...OPENROUTER.data, 5, { id: "m", pricing: { completion: "0.00001", ...pricing } }],
  })({ name: "m" });

test("LiteLLM's tiers are read", () => {
  const found = entry("acme", 3e-6, {
    cache_read_input_token_cost: 3e-7,
    cache_creation_input_token_cost_above_1hr: 6e-6,
    input_cost_per_token_above_200k_tokens: 6e-6,
    output_cost_per_token_above_200k_tokens: 2e-5,
    cache_creation_input_token_cost_above_1hr_above_200k_tokens: 1.2e-5,
    input_cost_per_token_priority: 5e-6,
    output_cost_per_token_priority: 3e-5,
  });
  expect(fromLiteLlm(found)).toEqual({
    input: 3,
    output: 10,
    cacheRead: 0.3,
    cacheWrite1h: 6,
    longContext: [{ aboveTokens: 200_000, input: 6, output: 20, cacheWrite1h: 12 }],
    serviceTiers: {
      priority: { input: 5, output: 30, longContext: [] },
      fast: { input: 5, output: 30, longContext: [] },
    },
  });
});

test("OpenRouter's long-context prices are read", () => {
  expect(fromOpenRouter({ prompt: "0", overrides: [{ min_prompt_tokens: 1000, prompt: "0.000002" }] })).toEqual({
    input: 0,
    output: 10,
    longContext: [{ aboveTokens: 1000, input: 2, output: 10 }],
  });
});

test.each([[-1], ["-1"], [""], [null], ["free"], [3], [[]], [true]])("%j is not a price per token", (price) => {
  expect([fromLiteLlm(entry("acme", price)), fromOpenRouter({ prompt: price })]).toEqual([undefined, undefined]);
});

test("an entry that is another host's, or that is only partly understood, is not used", () => {
  expect(fromLiteLlm(entry("azure", 1e-6))).toBeUndefined();
  expect(fromLiteLlm(entry("acme", 1e-6, { input_cost_per_token_above_128k_tokens: 2e-6 }))).toBeUndefined();
  expect(fromLiteLlm(entry("acme", 1e-6, { input_cost_per_token_above_32768_tokens: 2e-6 }))).toBeUndefined();
  expect(fromLiteLlm(entry("acme", 1e-6, { off_peak_pricing: { hours_utc: "16:30-00:30" } }))).toBeUndefined();
  expect(fromOpenRouter({ prompt: "0.000001", request: "0.01" })).toBeUndefined();
  expect(fromOpenRouter({ prompt: "0.000001", overrides: [{ utc_start: 100, prompt: "0" }] })).toBeUndefined();
});
