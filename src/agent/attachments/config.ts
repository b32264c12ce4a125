import { z } from "zod";
import { count, credential, httpUrl, optional, section, text } from "../../core/config/values.js";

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

const eitherVoicePrice = z.union([z.strictObject({ perMinute: usd }), z.strictObject({ perMillionChars: usd })]);

const voiceCost = z
  .strictObject({
    perMinute: optional(usd, "For a minute of audio"),
    perMillionChars: optional(usd, "For a million characters of text"),
  })
  .refine((cost) => eitherVoicePrice.safeParse(cost).success, { error: "needs either perMinute or perMillionChars." })
  .transform((cost) => eitherVoicePrice.parse(cost));

const speech = z.strictObject({
  baseUrl: httpUrl.describe("A server with OpenAI's speech API"),
  apiKey: optional(credential, "Its key"),
  model: text.describe("The model that speaks"),
  voice: text.default("alloy").describe("One of that model's voices"),
  mode: optional(z.enum(["on", "off", "auto"]), "The default of `/voice`", "off"),
  cost: optional(voiceCost, "Its price in US dollars, if the bundled table has none"),
});

export type Speaker = z.output<typeof speech>;

const MB = 1_000_000;

const quota = (perSenderMb: number, totalMb: number) =>
  section({
    perSenderBytes: count.default(perSenderMb * MB).describe("For one person, in all chats"),
    totalBytes: count.default(totalMb * MB).describe("For everyone together"),
  });

export const mediaSection = section({
  audio: optional(audio, "Turns on the transcription of voice notes"),
  speech: optional(speech, "Lets `/voice` have answers spoken"),
  quotas: section({
    received: quota(250, 2000).describe("Attachments, which are kept under `inbox/`"),
    images: quota(100, 1000).describe("The scaled images that models are shown"),
    outgoing: quota(250, 1000).describe("Copies of the files that the bot sends"),
  }).describe("The disk space for files. The oldest are removed to make room"),
}).describe("How files and voice are handled");
