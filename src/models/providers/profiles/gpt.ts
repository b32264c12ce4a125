import type { Model, ModelParams, ThinkingContext } from "../../../core/provider/provider.js";
import { levels, type ThinkingLevel, type ThinkingProfile } from "../../../core/provider/thinking.js";
import { retentionOf } from "./cache.js";
import { effortFor, efforts } from "./compatible.js";
import { families, TEXT_AND_IMAGE, takes } from "./families.js";

const FROM_5 = /^gpt-[5-9]/;
const FROM_5_1 = /^gpt-(5\.[1-9]|[6-9])/;
const FROM_5_2 = /^gpt-(5\.[2-9]|[6-9])/;
const FROM_5_4 = /^gpt-(5\.[4-9]|[6-9])/;
const FROM_5_6 = /^gpt-(5\.[6-9]|[6-9])/;

const REASONS = { reasoning: true, input: TEXT_AND_IMAGE };

export const describeGpt = families(
  [/^(chat)?gpt-4(o|-turbo)/, { input: TEXT_AND_IMAGE, contextWindow: 128_000 }],
  [/^gpt-4(-0\d+)?$/, { contextWindow: 8192 }],
  [/^gpt-3\.5/, { contextWindow: 16_385 }],
  [/^gpt-4\.1/, { input: TEXT_AND_IMAGE, contextWindow: 1_047_576 }],
  [/^(o\d|codex-)/, { ...REASONS, contextWindow: 200_000, ...takes("low", "medium", "high") }],
  [/^o[13]-mini/, { input: ["text"] }],
  // From here on a window is the part that the prompt may fill: 128,000 more are kept for the answer.
  [FROM_5, { ...REASONS, contextWindow: 272_000, ...takes("minimal", "low", "medium", "high") }],
  [FROM_5_1, takes("none", "low", "medium", "high")],
  [FROM_5_2, takes("none", "low", "medium", "high", "xhigh")],
  [FROM_5_4, { contextWindow: 922_000 }],
  [FROM_5_6, takes("low", "medium", "high", "xhigh", "max")],
  [/^gpt-(5\.6|6-sol|6-luna)/, takes("none", "low", "medium", "high", "xhigh", "max")],
  [/^gpt-5.*-(mini|nano|codex)/, { contextWindow: 272_000 }],
  [/^gpt-.*-codex/, takes("low", "medium", "high", "xhigh")],
  [/^gpt-5(\.1)?-codex(?!-max)/, takes("low", "medium", "high")],
  [/-codex-spark/, { input: ["text"], contextWindow: 128_000 }],
  [/^gpt-5\.[2-5]-pro/, takes("medium", "high", "xhigh")],
  [/^gpt-5-pro/, takes("high")],
  [/^gpt-.*-chat/, { reasoning: false, contextWindow: 128_000, compat: { supportsTemperature: false } }],
);

export function gptProfile({ modelId, reasoning, compat = {} }: ThinkingContext): ThinkingProfile {
  if (!reasoning) return { levels: levels("off") };
  const listed = efforts(compat);
  // Natter's `ultra` is the top effort, plus an instruction to use sub-agents.
  const hasUltra = FROM_5_6.test(modelId) && listed.includes("max");
  return { levels: levels("off", ...listed, ...(hasUltra ? (["ultra"] as const) : [])) };
}

/** A model that does not take `none` is sent no effort for `off`, unless the operator has mapped that to one. */
export function gptEffort({ reasoning, compat = {} }: Model, level: ThinkingLevel): string | undefined {
  if (!reasoning) return undefined;
  const effort = effortFor(level === "ultra" ? "max" : level, compat);
  return level !== "off" || effort === "none" ? effort : compat.reasoningEffortMap?.off;
}

/** On Chat Completions, OpenAI refuses these tools together with an effort. A gateway may get round that. */
export function refusesEffortWithTools({ provider, api, id }: Model): boolean {
  return provider === "openai" && api === "openai-completions" && FROM_5_4.test(id);
}

/** What such a model takes beside tools. From 5.6 on, leaving the effort out is refused too. */
export function effortWithTools({ id }: Model): "none" | undefined {
  return describeGpt(id).compat?.supportedReasoningEfforts?.includes("none") === false ? undefined : "none";
}

/**
 * OpenAI caches prompts by default. Only some models can keep a prompt for longer, and only the newest can be told not
 * to.
 */
export function gptCacheFields(model: Model, params: ModelParams) {
  const retention = retentionOf({ model, params });
  if (retention === "long") return { prompt_cache_retention: "24h" };
  return retention === "none" && FROM_5_6.test(model.id) ? { prompt_cache_options: { mode: "explicit" } } : {};
}
