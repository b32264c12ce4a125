import { z } from "zod";
import { chatSections } from "../../chat/config.js";
import { choice, optional, plainName, section, text } from "../../core/config/values.js";
import { gatewaySection } from "../../server/config.js";

export const redisUrl = text.refine((url) => /^rediss?:\/\//.test(url) && URL.canParse(url), {
  error: "must be a redis:// or rediss:// URL.",
});

const logLevel = choice(["debug", "info", "warn", "error", "silent"]);

/** Everything but `channels`, whose keys each channel declares. */
export const configSchema = z.strictObject({
  $schema: optional(z.string(), "Where an editor finds `natter.schema.json`"),

  ...chatSections,

  queue: section({
    redisUrl: optional(redisUrl, "Keeps it in Redis, and not in SQLite", "`REDIS_URL`"),
    prefix: plainName.default("natter").describe("What starts every key in Redis"),
    allowNoAppendOnly: z
      .boolean()
      .default(false)
      .describe("Accepts a Redis with no append-only file, such as a managed one that keeps its data in another way"),
  }).describe("Where state is kept"),

  gateway: gatewaySection,

  logging: section({
    level: logLevel.default("info").describe("The least serious line that is written"),
  }).describe("The log"),
});

export type Config = z.output<typeof configSchema>;
