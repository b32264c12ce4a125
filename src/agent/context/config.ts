import { z } from "zod";
import { duration } from "../../chat/schedule/config.js";
import { choice, count, section, text } from "../../core/config/values.js";

const skillLimits = { maxSkillsPromptChars: count.optional() };

export const skillsSection = section({ limits: section(skillLimits) });

/** What `agents.defaults` sets for all, and an entry of `agents.list` for one. */
export const contextSettings = {
  contextLimits: z
    .strictObject({
      toolResultMaxChars: count.optional(),
      memoryGetMaxChars: count.optional(),
      memoryGetDefaultLines: count.optional(),
      postCompactionMaxChars: count.optional(),
    })
    .optional(),
  skillsLimits: z.strictObject(skillLimits).optional(),
};

/** What only `agents.defaults` sets. */
export const contextDefaults = {
  startupContext: section({
    enabled: z.boolean().default(true),
    dailyMemoryDays: count.max(366).default(2),
    maxFileChars: count.default(1200),
    maxTotalChars: count.default(2800),
  }),
  activeMemory: section({
    enabled: z.boolean().default(true),
    maxResults: count.default(3),
    maxChars: count.default(1200),
    timeoutMs: count.max(60_000).default(500),
  }),
  compaction: section({ postCompactionSections: z.array(text).default([]) }),
  contextPruning: section({ mode: choice(["off", "cache-ttl"]).default("off"), ttl: duration.optional() }),
};
