import { z } from "zod";
import { count, section, text } from "../../core/config/values.js";
import { readRule } from "./exec/words.js";

const seconds = z.number().positive().max(86_400);

const allowedCommand = text.refine(readRule, {
  error: 'must be one plain command, such as "git status", or "git log *" to allow any further arguments.',
});

const usd = z.number().nonnegative().max(1000);

const eitherPrice = z.union([z.strictObject({ perMinute: usd }), z.strictObject({ input: usd, output: usd })]);

/** `tools.media.audio.cost`: for a minute of audio, or for a million tokens. */
export const speechCost = z
  .strictObject({ perMinute: usd.optional(), input: usd.optional(), output: usd.optional() })
  .refine((cost) => eitherPrice.safeParse(cost).success, { error: "needs either perMinute, or input and output." })
  .transform((cost) => eitherPrice.parse(cost));

/** The keys under `tools` that the built-in tools and approvals read. */
export const toolSettings = {
  exec: section({ allow: z.array(allowedCommand).default([]), timeoutSeconds: seconds.default(120) }),
  approvalTimeoutSeconds: seconds.default(1800),
  maxSpaceBytes: count.default(10_000_000),
};
