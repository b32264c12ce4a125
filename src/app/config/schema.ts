import { z } from "zod";
import { chatSections } from "../../chat/config.js";
import { choice, plainName, section, text } from "../../core/config/values.js";
import { gatewaySection } from "../../server/config.js";

export const redisUrl = text.refine((url) => /^rediss?:\/\//.test(url) && URL.canParse(url), {
  error: "must be a redis:// or rediss:// URL.",
});

const logLevel = choice(["debug", "info", "warn", "error", "silent"]);

/** Everything but `channels`, whose keys each channel declares. */
export const configSchema = z.strictObject({
  $schema: z.string().optional(),
  ...chatSections,
  queue: section({
    redisUrl: redisUrl.optional(),
    prefix: plainName.default("natter"),
    allowNoAppendOnly: z.boolean().default(false),
  }),

  gateway: gatewaySection,

  logging: section({ level: logLevel.default("info") }),
});

export type Config = z.output<typeof configSchema>;
