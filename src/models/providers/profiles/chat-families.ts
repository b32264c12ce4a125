import type { ModelFacts } from "../../../core/provider/provider.js";
import { describeClaude } from "./claude.js";
import { ANY, families, mergeFacts, TEXT_AND_IMAGE, takes } from "./families.js";
import { describeGemini } from "./gemini.js";
import { describeGpt } from "./gpt.js";
import { describeMiniMax } from "./messages-api.js";

export const describeDeepSeek = families(
  [ANY, { reasoning: true, compat: { thinkingFormat: "deepseek" } }],
  [/deepseek-(v[4-9]|flash|pro)/, { contextWindow: 1_000_000 }],
  [/deepseek-(flash|v4\.\d-flash|.*vision)/, { input: TEXT_AND_IMAGE }],
  [/deepseek-flash/, takes("low", "high", "max")],
);

export const describeGlm = families(
  [ANY, { reasoning: true, compat: { thinkingFormat: "zai" } }],
  [/glm-(4\.[67]|5)/, { contextWindow: 200_000 }],
  [/glm-(5\.[2-9]|[6-9])/, { contextWindow: 1_000_000, ...takes("low", "high", "max") }],
  [/glm-5\.2/, takes("none", "low", "high", "max")],
  [/glm-5\.2/, { compat: { reasoningEffortMap: { low: "high" } } }],
  [/glm-[\d.]+v/, { input: TEXT_AND_IMAGE }],
  [/glm-4\.6v/, { contextWindow: 128_000 }],
  [/glm-4\.5v/, { contextWindow: 64_000 }],
);

export const describeKimi = families(
  [ANY, { reasoning: true, compat: { thinkingFormat: "moonshot" } }],
  [/kimi-k/, { contextWindow: 262_144 }],
  [/kimi-k(2\.[5-9]|[3-9])/, { input: TEXT_AND_IMAGE, compat: { supportsTemperature: false } }],
  [/kimi-k(2\.7-code|2-thinking|[3-9])/, { compat: { alwaysThinks: true } }],
  [/kimi-k[3-9]/, { contextWindow: 1_000_000, ...takes("low", "high", "max") }],
  [/-8k/, { contextWindow: 8192 }],
  [/-32k/, { contextWindow: 32_768 }],
  [/vision/, { input: TEXT_AND_IMAGE }],
);

const MAKERS = new Map(
  Object.entries({
    anthropic: describeClaude,
    openai: describeGpt,
    google: describeGemini,
    deepseek: describeDeepSeek,
    "z-ai": describeGlm,
    moonshotai: describeKimi,
    minimax: describeMiniMax,
  }),
);

const describeRoute = families(
  [ANY, { compat: { thinkingFormat: "openrouter" } }],
  [/^~?anthropic\//, { compat: { cacheControlFormat: "anthropic" } }],
  [/deepseek-v4/, takes("xhigh")],
  [/deepseek-v4/, { compat: { reasoningEffortMap: { minimal: "high", low: "high", medium: "high" } } }],
  // Asked to reason, this route can put its answer among the reasoning.
  [/hunter-alpha/, { reasoning: false }],
);

/** An OpenRouter model has the facts of the vendor's own model, with OpenRouter's thinking format. */
export function describeOpenRouterModel(modelId: string): ModelFacts {
  // A tilde marks an alias for the latest of a family.
  const [maker = "", name = ""] = modelId.replace(/^~/, "").split("/");
  // With a limit on the answer, OpenRouter wants credit for all of it up front.
  const { maxTokens: _, ...facts } = MAKERS.get(maker)?.(name) ?? {};
  const least = facts.compat?.alwaysThinks ? takes("low", "medium", "high") : undefined;
  return mergeFacts({ reasoning: true }, facts, least, describeRoute(modelId));
}
