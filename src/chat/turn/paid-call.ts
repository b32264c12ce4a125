import { withRetries } from "../../agent/attachments/retries.js";
import { ModelFailure } from "../../core/provider/failure.js";
import type { CallRecord } from "../../core/provider/usage.js";
import { NotCharged } from "../../core/tool/expense.js";
import { type Charge, sumOf } from "../../state/budgets/meters.js";
import { bookCalls } from "../../state/usage/ledger.js";
import type { CallEstimate } from "../budgets/allowance.js";
import { claimRoom } from "../budgets/claim.js";
import { isAnswerLost } from "../budgets/cut-off.js";
import type { Turn } from "./turn.js";

interface PaidCall<Result> {
  /** As reports list it. */
  model: string;
  estimate: Charge;
  /** What the budgets must have room for. */
  expected: CallEstimate;
  signal: AbortSignal;
  call(): Promise<Result>;
  /** Without a result, the call may have been served, and its answer lost. */
  bill(result: Result | undefined): { usage: CallRecord["usage"]; charge: Charge };
}

/**
 * Pays for a transcription, for speech or for what a tool buys as for a model call: reserved, settled and entered in the ledger.
 * Rejects with `OverBudget`, before the call, if there is no room for it.
 */
export async function callWithinBudget<Result>(
  { parts, session }: Turn,
  { model, estimate, expected, signal, call, bill }: PaidCall<Result>,
): Promise<Result> {
  const terms = () => ({ model, amounts: { tokens: estimate.tokens, usd: estimate.usd } });
  const claim = await claimRoom(parts, { session, expected, terms, signal });

  // It stays out of the transcript, where any entry before the message would make the turn look as if it had opened.
  const pay = async (result: Result | undefined) => {
    const { usage, charge } = bill(result);
    await Promise.all([
      claim.settle(charge),
      parts.store.commit({ changes: bookCalls([{ model, usage }], claim.booking) }),
    ]);
    parts.stats.countStep([{ model, usage }], undefined);
  };

  const result = await call().catch(async (error) => {
    const isRefused = error instanceof NotCharged || (error instanceof ModelFailure && !isAnswerLost(error));
    await (isRefused ? claim.settle(sumOf([])) : pay(undefined));
    throw error;
  });
  await pay(result);
  return result;
}

/** Tries a busy or unreachable server a few times. An attempt whose answer was lost is billed too, so each reserves anew. */
export function retryWithinBudget<Result>(turn: Turn, paid: PaidCall<Result>): Promise<Result> {
  return withRetries(
    paid.signal,
    () => callWithinBudget(turn, paid),
    (error) => error instanceof ModelFailure,
  );
}
