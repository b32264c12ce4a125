import type { ModelFacts } from "../../../core/provider/provider.js";
import { levels, type ThinkingProfile, UP_TO_HIGH } from "../../../core/provider/thinking.js";
import { TEXT_AND_IMAGE } from "./families.js";

// Matches `claude-opus-4-8`, `claude-3-7-sonnet` and `us.anthropic.claude-sonnet-4.6-v1`, and takes no date for a minor.
const VERSION = /claude-(?:([a-z]+)-)?(\d{1,2})(?:[-.](\d{1,2})(?!\d))?/i;

export interface Claude {
  /** Such as `opus`. The oldest ids give it after the version, and so have none. */
  family: string;
  /** 408 for 4.8 */
  version: number;
}

export function readClaude(modelId: string): Claude | undefined {
  const [, family = "", major, minor = "0"] = VERSION.exec(modelId) ?? [];
  return major ? { family: family.toLowerCase(), version: Number(major) * 100 + Number(minor) } : undefined;
}

/** From 5.1 on, and in Fable and Mythos, thinking has no off switch. Haiku 5.5 kept it. */
function alwaysThinks({ family, version }: Claude): boolean {
  return /fable|mythos/.test(family) || (version > 500 && !(family === "haiku" && version === 505));
}

export function describeClaude(modelId: string): ModelFacts {
  const claude = readClaude(modelId);
  if (!claude) return {};

  const { version } = claude;
  return {
    reasoning: version >= 307,
    input: /claude-3[-.]5-haiku/.test(modelId) ? ["text"] : TEXT_AND_IMAGE,
    contextWindow: version >= 406 ? 1_000_000 : 200_000,
    maxTokens: version >= 406 ? 64_000 : version >= 307 ? 32_000 : version >= 305 ? 8192 : 4096,
    compat: { supportsTemperature: version < 407, alwaysThinks: alwaysThinks(claude) },
  };
}

/** The thinking levels of a Claude model, for any provider that serves one. */
export function resolveClaudeThinkingProfile(modelId: string): ThinkingProfile {
  const { family, version = 0 } = readClaude(modelId) ?? {};

  if (version >= 407) {
    const defaultLevel = family === "opus" ? "off" : "adaptive";
    return { levels: [...UP_TO_HIGH, ...levels("xhigh", "adaptive", "max")], defaultLevel };
  }
  if (version >= 406) return { levels: [...UP_TO_HIGH, ...levels("adaptive", "max")], defaultLevel: "adaptive" };
  return { levels: UP_TO_HIGH };
}
