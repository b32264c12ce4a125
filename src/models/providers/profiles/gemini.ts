import type { Model, ThinkingContext } from "../../../core/provider/provider.js";
import {
  fitLevel,
  levels,
  type ThinkingLevel,
  type ThinkingProfile,
  UP_TO_HIGH,
} from "../../../core/provider/thinking.js";
import { efforts } from "./compatible.js";
import { families, TEXT_AND_IMAGE, takes } from "./families.js";

const BUDGETS: Partial<Record<ThinkingLevel, number>> = {
  minimal: 512,
  low: 2048,
  medium: 8192,
  high: 24_576,
  adaptive: -1,
};
const LEAST_PRO_BUDGET = 128;

export const describeGemini = families(
  [/gemini-/, { reasoning: true, input: TEXT_AND_IMAGE, contextWindow: 1_048_576, ...takes("low", "medium", "high") }],
  [/gemini-(1\.|2\.0)/, { reasoning: false }],
  [/gemini-2\.5-flash/, takes("none", "minimal", "low", "medium", "high")],
  [/gemini-2\.5-pro/, { compat: { alwaysThinks: true } }],
  [/gemini-3(\.[1-6])?-flash/, takes("minimal", "low", "medium", "high")],
  [/gemini-3-pro/, takes("low", "high")],
);

/** From Gemini 3 on, thinking is set by level, and a tool call is refused without a signature. */
export const isBeforeGemini3 = (modelId: string) => /gemini-[12]\./.test(modelId);

export function geminiProfile({ reasoning }: ThinkingContext): ThinkingProfile {
  return { levels: reasoning ? [...UP_TO_HIGH, ...levels("adaptive")] : levels("off") };
}

/** The closest budget or level that the model takes. Few can stop thinking, so `off` is mostly the least. */
export function geminiThinking(
  { id, reasoning, compat = {} }: Model,
  level: ThinkingLevel,
): { budget?: number; level?: ThinkingLevel } | undefined {
  if (!reasoning) return undefined;
  if (isBeforeGemini3(id)) return { budget: BUDGETS[level] ?? (compat.alwaysThinks ? LEAST_PRO_BUDGET : 0) };
  return level === "adaptive" ? {} : { level: fitLevel(level, levels(...efforts(compat))) };
}
