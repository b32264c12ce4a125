import { z } from "zod";
import { count, section, type ValuesOf } from "../../core/config/values.js";

/** The keys of `agents.defaults` that are about memory. */
export const memoryDefaults = {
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
};

export type MemoryConfig = ValuesOf<typeof memoryDefaults>;
