import { z } from "zod";
import { credential, httpUrl, optional, section, text } from "../../core/config/values.js";

const usd = z.number().nonnegative().max(1000);

const eitherPrice = z.union([z.strictObject({ perMinute: usd }), z.strictObject({ input: usd, output: usd })]);

/** `tools.media.audio.cost`: for a minute of audio, or for a million tokens. */
const speechCost = z
  .strictObject({
    perMinute: optional(usd, "For a minute of audio"),
    input: optional(usd, "For a million tokens of audio"),
    output: optional(usd, "For a million tokens of text"),
  })
  .refine((cost) => eitherPrice.safeParse(cost).success, { error: "needs either perMinute, or input and output." })
  .transform((cost) => eitherPrice.parse(cost));

const audio = z.strictObject({
  baseUrl: httpUrl.describe("A server with OpenAI's transcription API"),
  apiKey: optional(credential, "Its key"),
  model: text.describe("The model that transcribes"),
  cost: optional(speechCost, "Its price in US dollars, if the bundled table has none"),
});

export type Transcriber = z.output<typeof audio>;

export const mediaSection = section({
  audio: optional(audio, "Turns on the transcription of voice notes"),
}).describe("How attachments are read");
