import { NatterError } from "../../base/errors.js";
import { en } from "../../base/texts/en.js";
import type { Refusal } from "./allowance.js";

const SPENT = [
  "own_daily_budget",
  "own_monthly_budget",
  "shared_daily_budget",
  "shared_monthly_budget",
  "exceeds_budget",
] as const;

type Reason = (typeof SPENT)[number] | "unpriced_model";

/** A call that was not made. No retry and no other model follows. */
export class OverBudget extends NatterError {
  readonly reason: Reason;

  constructor(reason: Reason) {
    super(en.failure[reason], { code: "over_budget" });
    this.reason = reason;
  }
}

export function reasonFor({ reading: { payer, period }, isTooLarge }: Refusal): Reason {
  if (isTooLarge) return "exceeds_budget";
  return `${payer.scope === "sender" ? "own" : "shared"}_${period}_budget`;
}

/** What marks the notice of a failure that a budget caused. */
export function budgetMark(failure: string | undefined): { isAboutBudget?: true } {
  return failure !== undefined && (meansSpent(failure) || failure === "unpriced_model") ? { isAboutBudget: true } : {};
}

export function meansSpent(failure: string): boolean {
  return SPENT.some((reason) => reason === failure);
}
