import { type CallRecord, makeUsage, NANO_PER_USD } from "../../core/provider/usage.js";
import { bundledTable } from "../../models/prices/bundled.js";
import type { Charge } from "../../state/budgets/meters.js";
import type { Transcriber } from "./config.js";
import type { SpeechUsage } from "./speech.js";

/** US dollars for a minute of audio, or for a million tokens. */
export type SpeechPrice = NonNullable<Transcriber["cost"]>;

const TYPICAL_BYTES_PER_MINUTE = 200_000;
const TOKENS_PER_MINUTE = 2000;
const OUTPUT_SHARE = 0.1;

/** A cap in dollars has to hold with a server of unknown price too. This is what OpenAI asks for Whisper. */
const ASSUMED_PRICE = { perMinute: 0.006 };

/** The offline table's price, which it has only for a vendor's own server. */
export function listedPrice({ baseUrl, model }: Transcriber): SpeechPrice | undefined {
  const prices = bundledTable().calcPrice({}, model, { providerApiUrl: baseUrl })?.model_price ?? {};
  const { audio_hours: perHour, input_audio_mtok: input, output_mtok: output } = prices;

  if (typeof perHour === "number") return { perMinute: perHour / 60 };
  return typeof input === "number" && typeof output === "number" ? { input, output } : undefined;
}

/** The length of a typical voice note of this size. It is too rough to enforce a budget with. */
export const guessSeconds = (sizeBytes: number) => (60 * sizeBytes) / TYPICAL_BYTES_PER_MINUTE;

export const tokensIn = (seconds: number) => Math.ceil((seconds * TOKENS_PER_MINUTE) / 60);

/** What a recording of this length is taken to count against a budget. */
export function estimateSpeech(seconds: number, price: SpeechPrice = ASSUMED_PRICE): Charge {
  const tokens = tokensIn(seconds);
  const output = Math.floor(OUTPUT_SHARE * tokens);
  const usd =
    "perMinute" in price
      ? costOf({ seconds }, price)
      : costOf({ input_tokens: tokens - output, output_tokens: output }, price);
  return { tokens, usd: usd ?? 0, estimates: 1 };
}

/** The ledger gets only what is known. A budget is charged the estimate for the rest. */
export function billSpeech(
  reported: SpeechUsage | undefined,
  price: SpeechPrice | undefined,
  estimate: Charge,
): { usage: CallRecord["usage"]; charge: Charge } {
  if (!reported) return { usage: undefined, charge: estimate };

  const hasTokens = "input_tokens" in reported;
  const counts = makeUsage(hasTokens ? { input: reported.input_tokens, output: reported.output_tokens } : {});
  const nanoUsd = price && costOf(reported, price);
  return {
    usage: nanoUsd === undefined ? counts : { ...counts, cost: { nanoUsd } },
    charge: {
      tokens: hasTokens ? counts.total : tokensIn(reported.seconds),
      usd: costOf(reported, price ?? ASSUMED_PRICE) ?? estimate.usd,
      estimates: hasTokens && nanoUsd !== undefined ? 0 : 1,
    },
  };
}

/** In billionths of a dollar. `undefined` if the usage and the price are in different units. */
function costOf(usage: SpeechUsage, price: SpeechPrice): number | undefined {
  if ("seconds" in usage && "perMinute" in price)
    return Math.round((usage.seconds / 60) * price.perMinute * NANO_PER_USD);
  if ("seconds" in usage || "perMinute" in price) return undefined;
  return Math.round((usage.input_tokens * price.input + usage.output_tokens * price.output) * 1e3);
}
