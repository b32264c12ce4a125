import { makeUsage, NANO_PER_USD } from "../../../core/provider/usage.js";
import type { Expense } from "../../../core/tool/expense.js";
import { callWithinBudget } from "../paid-call.js";
import type { Turn } from "../turn.js";

/** A cap in tokens must bound money too, so an expense counts as the tokens that it would buy at $5 a million. */
const TOKENS_PER_USD = 200_000;

/** Reserves an expense, does the work, and enters it in the ledger. */
export async function payFor<Result>(
  turn: Turn,
  { name, usd, signal }: Expense,
  work: () => Promise<Result>,
): Promise<Result> {
  if (!(Number.isFinite(usd) && usd >= 0)) throw new Error(`The cost of ${name} must be a number of dollars, from 0.`);
  const nanoUsd = Math.round(usd * NANO_PER_USD);
  const charge = { tokens: Math.round(usd * TOKENS_PER_USD), usd: nanoUsd, estimates: 0 };

  const { result } = await callWithinBudget(turn, {
    model: name,
    estimate: charge,
    // The allowance is counted in tokens of an answer, and an expense is all or nothing.
    expected: { wantedTokens: 1, worstCase: () => charge },
    signal,
    call: async () => ({ result: await work() }),
    bill: (served) =>
      served
        ? { usage: { ...makeUsage({}), cost: { nanoUsd } }, charge }
        : { usage: undefined, charge: { ...charge, estimates: 1 } },
  });
  return result;
}
