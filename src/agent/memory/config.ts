import { z } from "zod";
import { count, section, type ValuesOf } from "../../core/config/values.js";

/** The keys of `agents.defaults` that are about memory. */
export const memoryDefaults = {
  startupContext: section({
    enabled: z.boolean().default(true).describe("Whether it gets them"),
    dailyMemoryDays: count.max(366).default(2).describe("How many days of notes"),
    maxFileChars: count.default(1200).describe("How much of each"),
    maxTotalChars: count.default(2800).describe("How much of all of them"),
  }).describe("The recent daily notes that a new conversation begins with"),
  activeMemory: section({
    enabled: z.boolean().default(true).describe("Whether it runs"),
    maxResults: count.default(3).describe("The most excerpts that it adds"),
    maxChars: count.default(1200).describe("The most text that it adds"),
    timeoutMs: count.max(60_000).default(500).describe("How long a turn waits for it"),
  }).describe("The search of a conversation's notes before each turn"),
};

export type MemoryConfig = ValuesOf<typeof memoryDefaults>;
