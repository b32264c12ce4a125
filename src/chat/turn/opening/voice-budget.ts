import type { Transcriber } from "../../../agent/attachments/config.js";
import { measureSeconds } from "../../../agent/attachments/duration/index.js";
import type { Transcript } from "../../../agent/attachments/speech.js";
import { billSpeech, estimateSpeech, guessSeconds, listedPrice } from "../../../agent/attachments/speech-price.js";
import { ModelFailure } from "../../../core/provider/failure.js";
import { type Charge, sumOf } from "../../../state/budgets/meters.js";
import { bookCalls } from "../../../state/usage/ledger.js";
import type { CallEstimate } from "../../budgets/allowance.js";
import { capsOn } from "../../budgets/caps.js";
import { claimRoom } from "../../budgets/claim.js";
import { isAnswerLost } from "../../budgets/cut-off.js";
import { estimateCall } from "../../budgets/precheck.js";
import { promptFor } from "../model/room.js";
import type { Turn } from "../turn.js";

interface Recording {
  transcriber: Transcriber;
  bytes: Uint8Array;
  signal: AbortSignal;
}

/**
 * Pays for a transcription as for a model call: reserved, settled and entered in the ledger, even with no words in it.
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

  const terms = () => ({ model, amounts: { tokens: estimate.tokens, usd: estimate.usd } });
  const claim = await claimRoom(parts, { session, expected: withAnswer(turn, estimate), terms, signal });

  // It stays out of the transcript, where any entry before the message would make the turn look as if it had opened.
  const pay = async (reported: Transcript["usage"]) => {
    const { usage, charge } = billSpeech(reported, price, estimate);
    await Promise.all([
      claim.settle(charge),
      parts.store.commit({ changes: bookCalls([{ model, usage }], claim.booking) }),
    ]);
    parts.stats.countStep([{ model, usage }], undefined);
  };

  const { text, usage } = await transcribe().catch(async (error) => {
    const isRefused = error instanceof ModelFailure && !isAnswerLost(error);
    await (isRefused ? claim.settle(sumOf([])) : pay(undefined));
    throw error;
  });
  await pay(usage);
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
