import type { Parts } from "../../app/parts.js";
import type { Scope } from "../../core/directive.js";
import { paramsFor } from "../../models/providers/model-params.js";
import { decideAllowance, type Refusal, type Wish } from "./allowance.js";
import type { Cap } from "./caps.js";
import { worstCaseOf } from "./estimate.js";
import { readMeters } from "./meters.js";

/** What an answer would ask of a budget, for use before there is a request to go by. */
export function foreseeWish(scope: Pick<Scope, "model" | "agent">, inputTokens: number): Wish {
  const { model } = scope;
  const params = paramsFor(scope);
  const worstCase = worstCaseOf({ model, params, fast: undefined }, inputTokens);
  return { wantedTokens: params.maxTokens ?? model.contextWindow, worstCase };
}

/** How such a call would be refused, if it would. It reserves nothing. */
export async function foreseeRefusal(
  { store }: Pick<Parts, "store">,
  caps: readonly Cap[],
  { wish, date }: { wish: Wish; date: string },
): Promise<Refusal | undefined> {
  const allowance = decideAllowance(await readMeters(store, caps, date), wish);
  return allowance.kind === "refuse" ? allowance : undefined;
}
