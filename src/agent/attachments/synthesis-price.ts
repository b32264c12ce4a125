import { type CallRecord, makeUsage, NANO_PER_USD } from "../../core/provider/usage.js";
import { bundledTable } from "../../models/prices/bundled.js";
import { estimateTokens } from "../../models/providers/tokens.js";
import type { Charge } from "../../state/budgets/meters.js";
import type { Speaker } from "./config.js";
import { tokensIn } from "./speech-price.js";

/** US dollars for a minute of audio, or for a million characters of text. */
type VoicePrice = NonNullable<Speaker["cost"]>;

/** A cap in dollars has to hold with a server of unknown price too. This is what OpenAI asks for `tts-1-hd`. */
const ASSUMED_PRICE = { perMillionChars: 30 };
/** About half the pace of ordinary speech, so that a reservation is not too small. */
const SLOW_TOKENS_PER_SECOND = 1.5;

/** The offline table's price, which it has only for a vendor's own server. */
export function listedVoicePrice({ baseUrl, model }: Speaker): VoicePrice | undefined {
  const { input_mchars: price } = bundledTable().calcPrice({}, model, { providerApiUrl: baseUrl })?.model_price ?? {};
  return typeof price === "number" ? { perMillionChars: price } : undefined;
}

/**
 * What speaking a text comes to. The endpoint reports no usage, so `seconds` is measured from the audio. Without it this
 * is an estimate, which a budget is charged and the ledger is not.
 */
export function billVoice(
  text: string,
  price: VoicePrice | undefined,
  seconds?: number,
): { usage: CallRecord["usage"]; charge: Charge } {
  const length = seconds ?? 1 + estimateTokens(text) / SLOW_TOKENS_PER_SECOND;
  const rate = price ?? ASSUMED_PRICE;
  const usd = "perMinute" in rate ? (length / 60) * rate.perMinute : (text.length / 1e6) * rate.perMillionChars;
  const nanoUsd = Math.round(usd * NANO_PER_USD);
  return {
    usage: seconds === undefined ? undefined : { ...makeUsage({}), ...(price && { cost: { nanoUsd } }) },
    charge: { tokens: tokensIn(length), usd: nanoUsd, estimates: 1 },
  };
}
