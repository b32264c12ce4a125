import { levels, type ThinkingProfile, UP_TO_HIGH } from "../thinking.js";

// Matches `claude-opus-4-8`, `claude-3-7-sonnet` and `us.anthropic.claude-sonnet-4.6-v1`, and takes no date for a minor.
const VERSION = /claude-(?:([a-z]+)-)?(\d{1,2})(?:[-.](\d{1,2})(?!\d))?/i;

/** The thinking levels of a Claude model, for any provider that serves one. */
export function resolveClaudeThinkingProfile(modelId: string): ThinkingProfile {
  const [, family, major = "0", minor = "0"] = VERSION.exec(modelId) ?? [];
  const isAtLeast = (version: number) => Number(major) * 100 + Number(minor) >= version;

  if (family?.toLowerCase() === "opus" && isAtLeast(407)) {
    return { levels: [...UP_TO_HIGH, ...levels("xhigh", "adaptive", "max")], defaultLevel: "off" };
  }
  if (isAtLeast(406)) return { levels: [...UP_TO_HIGH, ...levels("adaptive")], defaultLevel: "adaptive" };
  return { levels: UP_TO_HIGH };
}
