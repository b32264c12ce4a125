import { z } from "zod";
import { choice, count, duration, optional, section, text } from "../../core/config/values.js";

const SKILLS_PROMPT = "The size of the list of skills in the prompt";

const skillLimits = section({ maxSkillsPromptChars: optional(count, SKILLS_PROMPT, "8,000") });

export const skillsSection = section({
  limits: skillLimits.describe("Limits for every agent"),
}).describe("The workspace's skills");

/** What `agents.defaults` sets for all, and an entry of `agents.list` for one. */
export const contextSettings = {
  contextLimits: optional(
    z.strictObject({
      toolResultMaxChars: optional(count, "The size of a tool's result, up to 30% of the window", "16,000 to 64,000"),
      memoryGetMaxChars: optional(count, "The size of what `memory_get` returns", "12,000"),
      memoryGetDefaultLines: optional(count, "How many lines `memory_get` returns unless it is told", "120"),
      postCompactionMaxChars: optional(count, "The size of the sections that are put back after a summary", "1,800"),
    }),
    "Limits on what enters the context",
  ),
  skillsLimits: optional(
    z.strictObject({ maxSkillsPromptChars: optional(count, SKILLS_PROMPT) }),
    "Overrides `skills.limits`",
  ),
};

/** What only `agents.defaults` sets. */
export const contextDefaults = {
  compaction: section({
    postCompactionSections: z
      .array(text)
      .default([])
      .describe("The sections of `AGENTS.md` to put back after a summary"),
  }).describe("Summarizing a long history"),
  contextPruning: section({
    mode: choice(["off", "cache-ttl"])
      .default("off")
      .describe("`cache-ttl` trims them once the provider's cache has expired"),
    ttl: optional(duration, "How long the provider's cache lasts", "`5m`, or `1h` with a long cache"),
  }).describe("Trimming old tool results"),
};
