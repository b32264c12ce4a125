import type { Parts } from "../parts.js";
import type { Model } from "../providers/provider.js";
import { decideAllowance, type Refusal } from "./allowance.js";
import type { Cap } from "./caps.js";
import { worstCaseOf } from "./estimate.js";
import { readMeters } from "./meters.js";

/** How a call with a prompt of this size would be refused, if it would. It reserves nothing. */
export async function foreseeRefusal(
  { store }: Pick<Parts, "store">,
  caps: readonly Cap[],
  { model, inputTokens, date }: { model: Model; inputTokens: number; date: string },
): Promise<Refusal | undefined> {
  const worstCase = worstCaseOf({ model, params: model.params, fast: undefined }, inputTokens);
  const wantedTokens = model.params.maxTokens ?? model.contextWindow;
  const allowance = decideAllowance(await readMeters(store, caps, date), { wantedTokens, worstCase });
  return allowance.kind === "refuse" ? allowance : undefined;
}
