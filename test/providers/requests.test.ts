import { expect, test } from "vitest";
import { THINKING_LEVELS } from "../../src/core/provider/thinking.js";
import { startStrictBot } from "../support/vendors.js";

const budget = (budget_tokens) => ({ thinking: { type: "enabled", budget_tokens } });
const enabled = { thinking: { type: "enabled" } };
const disabled = { thinking: { type: "disabled" } };
const adaptive = { thinking: { type: "adaptive" } };
const effort = (effort) => ({ ...adaptive, output_config: { effort } });
const summarized = { thinking: { type: "adaptive", display: "summarized" } };
const shown = (effort) => ({ ...summarized, output_config: { effort } });
const gpt = (effort) => ({ reasoning: { effort, summary: "auto" }, include: ["reasoning.encrypted_content"] });
const none = { reasoning: { effort: "none" } };
const unasked = { include: ["reasoning.encrypted_content"] };
const level = (thinkingLevel) => ({ thinkingConfig: { includeThoughts: true, thinkingLevel } });
const tokens = (thinkingBudget) => ({ thinkingConfig: { includeThoughts: true, thinkingBudget } });
const routed = (effort) => ({ reasoning: { effort } });
const on = (reasoning_effort) => ({ ...enabled, reasoning_effort });

const BUDGETS = { minimal: budget(1024), low: budget(4096), medium: budget(10240), high: budget(20480) };
const CLAUDE_4_6 = {
  off: {},
  minimal: effort("low"),
  low: effort("low"),
  medium: effort("medium"),
  high: effort("high"),
  adaptive,
  max: effort("max"),
};
const CLAUDE_4_7 = {
  minimal: shown("low"),
  low: shown("low"),
  medium: shown("medium"),
  high: shown("high"),
  xhigh: shown("xhigh"),
  adaptive: summarized,
  max: shown("max"),
};
const GPT = { low: gpt("low"), medium: gpt("medium"), high: gpt("high") };
const GPT_5_6 = { off: none, ...GPT, xhigh: gpt("xhigh"), max: gpt("max"), ultra: gpt("max") };
const GEMINI_3 = {
  low: level("LOW"),
  medium: level("MEDIUM"),
  high: level("HIGH"),
  adaptive: { thinkingConfig: { includeThoughts: true } },
};
const GEMINI_3_LOW = { off: { thinkingConfig: { thinkingLevel: "LOW" } }, minimal: level("LOW"), ...GEMINI_3 };
const GEMINI_2_5 = {
  minimal: tokens(512),
  low: tokens(2048),
  medium: tokens(8192),
  high: tokens(24576),
  adaptive: tokens(-1),
};
const OLLAMA = { low: { think: "low" }, medium: { think: "medium" }, high: { think: "high" }, max: { think: "high" } };
const ROUTED = { low: routed("low"), medium: routed("medium"), high: routed("high") };

/** The model, its default level, and what each of its levels adds to the request. */
const TABLE = [
  ["anthropic/claude-3-5-haiku-20241022", "off", { off: {} }],
  ["anthropic/claude-sonnet-4-5", "medium", { off: {}, ...BUDGETS }],
  ["anthropic/claude-sonnet-4-6", "adaptive", CLAUDE_4_6],
  ["anthropic/claude-opus-4-6", "adaptive", CLAUDE_4_6],
  ["anthropic/claude-opus-4-7", "off", { off: {}, ...CLAUDE_4_7 }],
  ["anthropic/claude-opus-4-8", "off", { off: {}, ...CLAUDE_4_7 }],
  ["anthropic/claude-opus-5", "off", { off: disabled, ...CLAUDE_4_7 }],
  ["anthropic/claude-opus-5-5", "off", { off: effort("low"), ...CLAUDE_4_7 }],
  ["anthropic/claude-sonnet-5-5", "adaptive", { off: { thinking: { type: "between_tools" } }, ...CLAUDE_4_7 }],
  ["anthropic/claude-haiku-5-5", "adaptive", { off: disabled, ...CLAUDE_4_7 }],
  ["anthropic/claude-fable-5", "adaptive", { off: effort("low"), ...CLAUDE_4_7 }],
  ["amazon-bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0", "medium", { off: {}, ...BUDGETS }],
  ["amazon-bedrock/us.anthropic.claude-opus-4-6-v1", "adaptive", CLAUDE_4_6],
  ["amazon-bedrock/global.anthropic.claude-opus-4-8", "off", { off: {}, ...CLAUDE_4_7 }],
  ["amazon-bedrock/amazon.nova-pro-v1:0", "off", { off: {} }],
  ["minimax/MiniMax-M2.7", "off", { off: disabled, ...BUDGETS }],
  ["minimax/MiniMax-M3", "adaptive", { adaptive }],
  ["openai/gpt-4.1", "off", { off: {} }],
  ["openai/o3", "medium", { off: unasked, ...GPT }],
  ["openai/gpt-5-mini", "medium", { off: unasked, minimal: gpt("minimal"), ...GPT }],
  ["openai/gpt-5.1", "medium", { off: none, ...GPT }],
  ["openai/gpt-5.1-codex", "medium", { off: unasked, ...GPT }],
  ["openai/gpt-5.2", "medium", { off: none, ...GPT, xhigh: gpt("xhigh") }],
  ["openai/gpt-5.2-chat-latest", "off", { off: {} }],
  ["openai/gpt-5.2-pro", "medium", { off: unasked, medium: gpt("medium"), high: gpt("high"), xhigh: gpt("xhigh") }],
  ["openai/gpt-5.3-codex", "medium", { off: unasked, ...GPT, xhigh: gpt("xhigh") }],
  ["openai/gpt-5.6-sol", "medium", GPT_5_6],
  ["openai/gpt-5.6-terra", "medium", GPT_5_6],
  ["openai/gpt-5.6-luna", "medium", GPT_5_6],
  ["openai/gpt-6-astra", "medium", { ...GPT_5_6, off: unasked }],
  ["google/gemini-2.0-flash", "off", { off: {} }],
  ["google/gemini-2.5-flash", "medium", { off: { thinkingConfig: { thinkingBudget: 0 } }, ...GEMINI_2_5 }],
  ["google/gemini-2.5-pro", "medium", { off: { thinkingConfig: { thinkingBudget: 128 } }, ...GEMINI_2_5 }],
  [
    "google/gemini-3-flash-preview",
    "medium",
    { off: { thinkingConfig: { thinkingLevel: "MINIMAL" } }, minimal: level("MINIMAL"), ...GEMINI_3 },
  ],
  ["google/gemini-3-pro-preview", "medium", { ...GEMINI_3_LOW, medium: level("LOW") }],
  ["google/gemini-3.1-pro-preview", "medium", GEMINI_3_LOW],
  ["google/gemini-3.8-flash", "medium", GEMINI_3_LOW],
  [
    "deepseek/deepseek-v4-pro",
    "medium",
    {
      off: disabled,
      minimal: on("high"),
      low: on("high"),
      medium: on("high"),
      high: on("high"),
      xhigh: on("max"),
      max: on("max"),
    },
  ],
  [
    "deepseek/deepseek-flash",
    "medium",
    {
      off: disabled,
      minimal: on("low"),
      low: on("low"),
      medium: on("high"),
      high: on("high"),
      xhigh: on("max"),
      max: on("max"),
    },
  ],
  [
    "openrouter/deepseek/deepseek-v4-pro",
    "medium",
    {
      off: none,
      minimal: routed("high"),
      low: routed("high"),
      medium: routed("high"),
      high: routed("high"),
      xhigh: routed("xhigh"),
    },
  ],
  ["openrouter/openrouter/hunter-alpha", "off", { off: {} }],
  ["openrouter/google/gemini-3.1-pro-preview", "medium", { off: routed("low"), ...ROUTED }],
  ["openrouter/someone/new-model", "medium", { off: none, minimal: routed("minimal"), ...ROUTED }],
  ["ollama/llama3.3", "off", { off: {} }],
  ["ollama/qwen3:8b", "medium", { off: { think: false }, ...OLLAMA }],
  ["ollama/gpt-oss:20b", "medium", { off: { think: "low" }, ...OLLAMA }],
  ["zai/glm-4.7", "on", { off: disabled, on: enabled }],
  ["zai/glm-5.2", "low", { off: disabled, low: on("high"), high: on("high"), max: on("max") }],
  ["zai/glm-5.3", "low", { off: on("low"), low: on("low"), high: on("high"), max: on("max") }],
  [
    "moonshot/kimi-k3",
    "low",
    { low: { reasoning_effort: "low" }, high: { reasoning_effort: "high" }, max: { reasoning_effort: "max" } },
  ],
  ["moonshot/kimi-k2.7-code", "on", { on: {} }],
  ["moonshot/kimi-k2.6", "medium", { off: disabled, minimal: enabled, low: enabled, medium: enabled, high: enabled }],
];

const ORDINARY =
  /^(model|stream|stream_options|store|system|systemInstruction|instructions|messages|input|contents|tools|toolConfig|max_tokens|inferenceConfig|options|truncate|shift)$/;

function extrasOf({ generationConfig, additionalModelRequestFields, ...body }) {
  const fields = Object.entries({ ...body, ...generationConfig, ...additionalModelRequestFields });
  return Object.fromEntries(fields.filter(([name]) => !ORDINARY.test(name)));
}

test.each(TABLE)("%s sends each of its levels, and refuses the rest", async (ref, initial, sent) => {
  const chat = await startStrictBot([ref]);
  const options = Object.keys(sent).join(", ");
  expect(await chat.say("/think")).toEqual([`Current thinking level: ${initial}.\nOptions: ${options}.`]);

  for (const [level, fields] of Object.entries(sent)) {
    expect(await chat.say(`/think ${level} hi`), level).toEqual(["Fine."]);
    expect(extrasOf(chat.lastBody()), level).toEqual(fields);
  }
  for (const level of THINKING_LEVELS.filter((level) => !(level in sent || (level === "low" && sent.on)))) {
    expect(await chat.say(`/think ${level}`), level).toEqual([expect.stringContaining(options)]);
  }
  expect(await chat.say("/think")).toEqual([expect.stringContaining(`level: ${initial}.`)]);
  expect(chat.strict.requests).toHaveLength(Object.keys(sent).length);
});

test("a stored max is xhigh for DeepSeek by OpenRouter", async () => {
  const chat = await startStrictBot(["deepseek/deepseek-v4-pro", "openrouter/deepseek/deepseek-v4-pro"]);
  await chat.say("/think max");
  await chat.say("/model openrouter/deepseek/deepseek-v4-pro hi");
  expect(extrasOf(chat.lastBody())).toEqual(routed("xhigh"));
});

test("ultra adds a word about delegating, for that turn only", async () => {
  const chat = await startStrictBot(["openai/gpt-5.6-sol"]);
  await chat.say("/think ultra hi");
  expect(chat.lastBody().input.at(-1)).toEqual({ role: "developer", content: expect.stringContaining("sub-agents") });
  await chat.say("again");
  expect(JSON.stringify(chat.lastBody().input)).not.toContain("sub-agents");
});

test.each([
  [8000, budget(5120)],
  [1025, budget(1024)],
  [1024, {}],
])("under a limit of %i tokens, a budget stays below it", async (maxTokens, fields) => {
  const chat = await startStrictBot(["anthropic/claude-sonnet-4-5"], { params: { maxTokens } });
  expect(await chat.say("/think high hi")).toEqual(["Fine."]);
  expect(chat.lastBody().max_tokens).toBe(maxTokens);
  expect(extrasOf(chat.lastBody())).toEqual(fields);
});
