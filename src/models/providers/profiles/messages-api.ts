import type { Model, ModelFacts, ThinkingContext } from "../../../core/provider/provider.js";
import { levels, type ThinkingLevel, type ThinkingProfile, UP_TO_HIGH } from "../../../core/provider/thinking.js";
import { describeClaude, readClaude, resolveClaudeThinkingProfile } from "./claude.js";
import { families, mergeFacts, TEXT_AND_IMAGE } from "./families.js";

const MIN_BUDGET = 1024;
/** Under a smaller output limit than this, the budgets shrink in proportion. */
const AMPLE_TOKENS = 32_000;
const BUDGETS: Partial<Record<ThinkingLevel, number>> = {
  minimal: MIN_BUDGET,
  low: 4096,
  medium: 10_240,
  high: 20_480,
};

export const describeMiniMax = families(
  [/minimax-m\d/, { reasoning: true, contextWindow: 204_800, maxTokens: 32_000 }],
  // These models return an empty answer if thinking is turned off.
  [/minimax-m[3-9]/, { input: TEXT_AND_IMAGE, contextWindow: 1_000_000, compat: { alwaysThinks: true } }],
);

export function describeMessagesModel(modelId: string): ModelFacts {
  return mergeFacts(describeClaude(modelId), describeMiniMax(modelId));
}

export function messagesProfile({ modelId, reasoning, compat }: ThinkingContext): ThinkingProfile {
  if (!reasoning) return { levels: levels("off") };
  if (readClaude(modelId)) return resolveClaudeThinkingProfile(modelId);
  if (compat?.alwaysThinks) return { levels: levels("adaptive") };
  return { levels: UP_TO_HIGH, defaultLevel: /minimax/i.test(modelId) ? "off" : undefined };
}

export type MessagesThinking = {
  thinking?: { type: "enabled" | "adaptive" | "between_tools" | "disabled"; budget_tokens?: number; display?: string };
  output_config?: { effort: string };
};

/** The fields that ask for a level, on Anthropic's Messages API and on Bedrock. */
export function messagesThinking(model: Model, level: ThinkingLevel, maxTokens: number): MessagesThinking {
  if (!model.reasoning) return {};
  if (level === "off") return leastThinking(model);
  const version = readClaude(model.id)?.version ?? 0;

  if (version >= 406 || level === "adaptive") {
    // From 4.7 on, thinking comes back empty unless its summary is asked for.
    const thinking = { type: "adaptive" as const, ...(version >= 407 && { display: "summarized" }) };
    if (level === "adaptive") return { thinking };
    return { thinking, output_config: { effort: level === "minimal" ? "low" : level } };
  }

  const share = Math.min(1, maxTokens / AMPLE_TOKENS);
  const budget = Math.max(MIN_BUDGET, Math.floor((BUDGETS[level] ?? MIN_BUDGET) * share));
  return budget < maxTokens ? { thinking: { type: "enabled", budget_tokens: budget } } : leastThinking(model);
}

function leastThinking({ id, compat }: Model): MessagesThinking {
  const claude = readClaude(id);
  if (claude && claude.version < 500) return {};
  if (!compat?.alwaysThinks) return { thinking: { type: "disabled" } };
  if (claude?.family === "sonnet" && claude.version === 505) return { thinking: { type: "between_tools" } };
  return claude ? { thinking: { type: "adaptive" }, output_config: { effort: "low" } } : {};
}
