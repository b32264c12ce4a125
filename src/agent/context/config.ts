import { z } from "zod";
import { choice, count, duration, section, text } from "../../core/config/values.js";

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
  compaction: section({ postCompactionSections: z.array(text).default([]) }),
  contextPruning: section({ mode: choice(["off", "cache-ttl"]).default("off"), ttl: duration.optional() }),
};
