import { z } from "zod";
import { credential, httpUrl, section, text } from "../../core/config/values.js";

const usd = z.number().nonnegative().max(1000);

const eitherPrice = z.union([z.strictObject({ perMinute: usd }), z.strictObject({ input: usd, output: usd })]);

/** `tools.media.audio.cost`: for a minute of audio, or for a million tokens. */
const speechCost = z
  .strictObject({ perMinute: usd.optional(), input: usd.optional(), output: usd.optional() })
  .refine((cost) => eitherPrice.safeParse(cost).success, { error: "needs either perMinute, or input and output." })
  .transform((cost) => eitherPrice.parse(cost));

const audio = z.strictObject({
  baseUrl: httpUrl,
  apiKey: credential.optional(),
  model: text,
  cost: speechCost.optional(),
});

export type Transcriber = z.output<typeof audio>;

export const mediaSection = section({ audio: audio.optional() });
