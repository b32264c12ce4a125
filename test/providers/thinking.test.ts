import { definePlugin, defineProvider, resolveClaudeThinkingProfile } from "natter/plugin-sdk";
import { expect, test } from "vitest";
import { fitLevel, levels } from "../../src/core/provider/thinking.js";
import { startBot } from "../support/bot.js";

test.each([
  ["adaptive", "off low medium high", "medium"],
  ["adaptive", "off low high", "low"],
  ["xhigh", "off low high max ultra", "max"],
  ["ultra", "off low high", "high"],
  ["max", "off high xhigh ultra", "xhigh"],
  ["medium", "off low high", "low"],
  ["minimal", "off high", "high"],
  ["high", "off medium adaptive", "medium"],
  ["off", "low", "low"],
  ["high", "off", "off"],
])("a stored %s among %s is %s", (stored, offered, used) => {
  expect(fitLevel(stored, levels(...offered.split(" ")))).toBe(used);
});

test.each([
  ["claude-3-7-sonnet-20250219", "", undefined],
  ["claude-sonnet-4-20250514", "", undefined],
  ["claude-opus-4-5", "", undefined],
  ["us.anthropic.claude-sonnet-4-6-v1:0", " adaptive max", "adaptive"],
  ["claude-opus-4.8", " xhigh adaptive max", "off"],
  ["claude-opus-5", " xhigh adaptive max", "off"],
])("the profile of %s", (id, more, defaultLevel) => {
  const profile = resolveClaudeThinkingProfile(id);
  expect(profile.levels.map(({ id }) => id).join(" ")).toBe(`off minimal low medium high${more}`);
  expect(profile.defaultLevel).toBe(defaultLevel);
});

const enabled = { thinking: { type: "enabled" } };
const disabled = { thinking: { type: "disabled" } };
const effort = (level) => ({ reasoning_effort: level });

test.each([
  [{}, "off, minimal, low, medium, high", { off: {}, minimal: effort("minimal"), high: effort("high") }],
  [{ supportedReasoningEfforts: ["xhigh"] }, "off, minimal, low, medium, high, xhigh", { xhigh: effort("xhigh") }],
  [{ supportedReasoningEfforts: ["low", "high"] }, "off, low, high", { off: effort("low") }],
  [{ supportedReasoningEfforts: ["none", "high"] }, "off, high", { off: effort("none") }],
  [
    { thinkingFormat: "openrouter" },
    "off, minimal, low, medium, high",
    { off: { reasoning: { effort: "none" } }, low: { reasoning: { effort: "low" } } },
  ],
  [
    { thinkingFormat: "deepseek" },
    "off, minimal, low, medium, high, xhigh, max",
    { off: disabled, low: { ...enabled, ...effort("high") }, xhigh: { ...enabled, ...effort("max") } },
  ],
  [{ thinkingFormat: "zai" }, "off, on", { off: disabled, on: enabled }],
  [{ thinkingFormat: "moonshot" }, "off, minimal, low, medium, high", { off: disabled, on: enabled }],
  [
    { thinkingFormat: "qwen" },
    "off, on",
    {
      off: { enable_thinking: false, chat_template_kwargs: { enable_thinking: false } },
      on: { enable_thinking: true, chat_template_kwargs: { enable_thinking: true } },
    },
  ],
])("a compatible model with %j offers %s, and sends them", async (compat, options, sent) => {
  const models = [{ id: "smart", reasoning: true, compat }];
  const chat = await startBot({ config: { models: { providers: { mock: { models } } } } });
  expect((await chat.say("/think"))[0]).toContain(`Options: ${options}.`);

  for (const [level, fields] of Object.entries(sent)) {
    await chat.say(`/think ${level} hi`);
    const { model, stream, stream_options, tools, messages, ...rest } = chat.lastRequest().body;
    expect(rest, level).toEqual(fields);
  }
});

test("a provider's own profile is the one list that the chat and plugins see", async () => {
  const contexts = [];
  const mock = defineProvider({
    id: "mock",
    resolveThinkingProfile(context) {
      contexts.push(context);
      return { levels: [{ id: "off" }, { id: "max", label: "Maximum" }], defaultLevel: "off" };
    },
  });
  let agent;
  const plugin = definePlugin({ name: "Probe", setup: (api) => ({ agent } = api.runtime) });
  const chat = await startBot({ providers: [mock], plugins: [plugin] });

  expect(await chat.say("/think")).toEqual(["Current thinking level: off.\nOptions: off, max."]);
  expect(contexts[0]).toEqual({
    provider: "mock",
    modelId: "smart",
    agentRuntime: "embedded",
    reasoning: true,
    compat: {},
  });
  expect(agent.resolveThinkingPolicy({ provider: "mock", model: "smart" }).levels[1].label).toBe("Maximum");
  expect(agent.normalizeThinkingLevel("Extra High")).toBe("xhigh");

  const catalog = [{ provider: "x", id: "y", reasoning: true, compat: { thinkingFormat: "qwen" } }];
  expect(agent.resolveThinkingPolicy({ provider: "x", model: "y", catalog })).toEqual({
    levels: [{ id: "off" }, { id: "low", label: "on" }],
    defaultLevel: "low",
  });
});
