import type { Transcriber } from "../../../agent/attachments/config.js";
import { measureSeconds } from "../../../agent/attachments/duration/index.js";
import type { Transcript } from "../../../agent/attachments/speech.js";
import { billSpeech, estimateSpeech, guessSeconds, listedPrice } from "../../../agent/attachments/speech-price.js";
import type { Charge } from "../../../state/budgets/meters.js";
import type { CallEstimate } from "../../budgets/allowance.js";
import { capsOn } from "../../budgets/caps.js";
import { estimateCall } from "../../budgets/precheck.js";
import { promptFor } from "../model/room.js";
import { retryWithinBudget } from "../paid-call.js";
import type { Turn } from "../turn.js";

interface Recording {
  transcriber: Transcriber;
  bytes: Uint8Array;
  signal: AbortSignal;
}

/**
 * Pays for a transcription, even one with no words in it.
 * Rejects with `OverBudget` unless there is room both for it and for an answer.
 * Resolves with `undefined` if it would count against a cap, and its length cannot be measured.
 */
export async function transcribeWithinBudget(
  turn: Turn,
  { transcriber, bytes, signal }: Recording,
  transcribe: () => Promise<Transcript>,
): Promise<string | undefined> {
  const { parts, session } = turn;
  const model = `transcription/${transcriber.model}`;
  const price = transcriber.cost ?? (parts.config.models.pricing.enabled ? listedPrice(transcriber) : undefined);
  const seconds = measureSeconds(bytes);
  const estimate = estimateSpeech(seconds ?? guessSeconds(bytes.length), price);
  const isCapped = capsOn(parts.config, session.head).some(({ unit }) => estimate[unit] > 0);
  if (seconds === undefined && isCapped) return undefined;

  const { text } = await retryWithinBudget(turn, {
    model,
    estimate,
    expected: withAnswer(turn, estimate),
    signal,
    call: transcribe,
    bill: (transcript) => billSpeech(transcript?.usage, price, estimate),
  });
  return text;
}

/** What the transcription and the answer to it can come to together. */
function withAnswer(turn: Turn, { tokens, usd }: Charge): CallEstimate {
  const { model } = turn.settings.scope;
  const inputTokens = turn.promptSize(promptFor(turn, model), model);
  const { wantedTokens, worstCase: answerOf } = estimateCall(turn.settings.scope, inputTokens);
  return {
    wantedTokens,
    worstCase(outputTokens) {
      const answer = answerOf(outputTokens);
      return { tokens: tokens + answer.tokens, usd: usd + answer.usd };
    },
  };
}
