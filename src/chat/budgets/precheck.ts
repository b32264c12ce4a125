import type { Scope } from "../../core/directive.js";
import { paramsFor } from "../../models/providers/attempt.js";
import { type Cap, readMeters } from "../../state/budgets/meters.js";
import type { Parts } from "../services.js";
import { type CallEstimate, findRefusal, leastOf, type Refusal } from "./allowance.js";
import { worstCaseOf } from "./estimate.js";

/** What an answer would ask of a budget, for use before there is a request to go by. */
export function estimateCall(scope: Pick<Scope, "model" | "agent">, inputTokens: number): CallEstimate {
  const { model } = scope;
  const params = paramsFor(scope);
  const worstCase = worstCaseOf({ model, params, fast: undefined }, inputTokens);
  return { wantedTokens: params.maxTokens ?? model.contextWindow, worstCase };
}

/** How such a call would be refused, if it would. It reserves nothing. */
export async function predictRefusal(
  { store }: Pick<Parts, "store">,
  caps: readonly Cap[],
  { expected, date }: { expected: CallEstimate; date: string },
): Promise<Refusal | undefined> {
  return findRefusal(await readMeters(store, caps, date), leastOf(expected));
}
