import type { Model, ThinkingContext } from "../../../core/provider/provider.js";
import { levels, type ThinkingLevel, type ThinkingProfile } from "../../../core/provider/thinking.js";
import { ANY, families, TEXT_AND_IMAGE } from "./families.js";

export const describeOllamaModel = families(
  // Ollama sets memory aside for the whole window, so the default window is small.
  [ANY, { contextWindow: 32_768 }],
  [
    /qwen3|deepseek-(r1|v3\.[1-9]|v4)|gpt-oss|magistral|gemma4|glm-(4\.[5-9]|5)|nemotron-3|thinking/,
    { reasoning: true },
  ],
  [/qwen3.*(coder|instruct|embedding)/, { reasoning: false }],
  [/gpt-oss/, { compat: { alwaysThinks: true } }],
  [/llava|vision|\d-?vl\b|gemma[34](?!n|:1b|:270m)|qwen3\.[5-9]|llama4|minicpm-v|moondream/, { input: TEXT_AND_IMAGE }],
);

export function ollamaProfile({ reasoning }: ThinkingContext): ThinkingProfile {
  return { levels: reasoning ? levels("off", "low", "medium", "high", "max") : levels("off") };
}

/** Ollama rejects `think` for a model that cannot think, and gpt-oss ignores `false`. */
export function ollamaThink({ reasoning, compat }: Model, level: ThinkingLevel) {
  if (!reasoning) return undefined;
  if (level === "off") return compat?.alwaysThinks ? "low" : false;
  return level === "low" || level === "medium" ? level : "high";
}
