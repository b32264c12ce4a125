import type { ModelFacts, Provider } from "../../../core/provider/provider.js";
import { levels, type ThinkingLevel } from "../../../core/provider/thinking.js";
import type { ProgramId } from "../../config.js";
import { resolveClaudeThinkingProfile } from "../profiles/claude.js";
import { effortFor } from "../profiles/compatible.js";
import { describeGpt } from "../profiles/gpt.js";
import { QUOTAS } from "../quotas/sources.js";

/** The models that Claude Code's short names stand for. */
const CLAUDE_ALIASES = new Map([
  ["opus", "claude-opus-4-8"],
  ["sonnet", "claude-sonnet-4-6"],
  ["haiku", "claude-haiku-4-5"],
]);

const claudeProfile = (id: string) => resolveClaudeThinkingProfile(CLAUDE_ALIASES.get(id.replace("[1m]", "")) ?? id);

/** `gpt-5.6-sol` is 506. A name with no version is taken for a recent model. */
function gptVersion(id: string): number {
  const [, major = "5", minor = "0"] = /^gpt-(\d+)(?:\.(\d+))?/.exec(id) ?? ["", "5", "2"];
  return Number(major) * 100 + Number(minor);
}

function codexLevels(id: string): ThinkingLevel[] {
  const version = gptVersion(id);
  const usual: ThinkingLevel[] = ["off", "low", "medium", "high"];
  if (version < 502 && !id.includes("codex")) return usual;
  if (version < 506) return [...usual, "xhigh"];
  return /-(sol|terra)\b/.test(id) ? [...usual, "xhigh", "max", "ultra"] : [...usual, "xhigh", "max"];
}

/** For `off`, a model that cannot stop thinking is asked for the least it takes. */
export function codexEffort(id: string, level: ThinkingLevel): string {
  if (level !== "off") return level;
  const least = effortFor("off", describeGpt(id).compat ?? {});
  // Codex's web search does not work at `minimal`.
  return !least || least === "minimal" ? "low" : least;
}

/** A program caches as it chooses, so no heartbeat can count on that. */
const ANY_PROGRAM: ModelFacts = { reasoning: true, longestCache: "none" };

export const PROGRAM_PROVIDERS: readonly (Provider & { program: ProgramId })[] = [
  {
    id: "claude-cli",
    program: "claude-cli",
    quota: QUOTAS.claudeCode,
    describeModel: (id) => ({
      ...ANY_PROGRAM,
      input: ["text", "image"],
      // The window grew in the same release that brought adaptive thinking.
      contextWindow: claudeProfile(id).levels.some((level) => level.id === "adaptive") ? 1_000_000 : 200_000,
    }),
    resolveThinkingProfile: ({ modelId }) => claudeProfile(modelId),
  },
  {
    id: "google-gemini-cli",
    program: "google-gemini-cli",
    quota: QUOTAS.geminiCli,
    describeModel: () => ({ ...ANY_PROGRAM, input: ["text"], contextWindow: 1_048_576 }),
    // The program has no flag for thinking.
    resolveThinkingProfile: () => ({ levels: levels("adaptive") }),
  },
  {
    id: "openai-codex",
    program: "codex",
    quota: QUOTAS.chatGpt,
    describeModel: () => ({ ...ANY_PROGRAM, input: ["text", "image"], contextWindow: 272_000 }),
    resolveThinkingProfile: ({ modelId }) => ({ levels: levels(...codexLevels(modelId)) }),
    fastRoute: () => ({ on: { serviceTier: "priority" } }),
  },
];
