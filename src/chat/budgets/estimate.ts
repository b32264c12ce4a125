import type { Model, ModelRequest } from "../../core/provider/provider.js";
import { type CallUsage, makeUsage, promptTokens } from "../../core/provider/usage.js";
import { estimateCharge, recordCall } from "../../models/prices/charge.js";
import { retentionOf } from "../../models/providers/profiles/cache.js";
import type { Amounts, Cap, Charge } from "../../state/budgets/meters.js";

/** A prompt long enough that its price is not lost in rounding, and too short for a long-context price. */
const SAMPLE_TOKENS = 1000;

export const hasPrice = (model: Model) => model.cost !== undefined;

/** A priced model's call always costs something, even on a tier or a stand-in model that has no price of its own. */
export function chargeFor(model: Model, usage: CallUsage): Charge {
  const exact = recordCall(model, usage).usage?.cost?.nanoUsd;
  if (exact !== undefined || !model.cost) return { tokens: usage.total, usd: exact ?? 0, estimates: 0 };
  return { tokens: usage.total, usd: estimateCharge(model.cost, usage, promptTokens(usage)), estimates: 1 };
}

/** The most that a call can come to: nothing is read from a cache, and all of it is written to one if that costs more. */
export function worstCaseOf(
  { model, params, fast }: Pick<ModelRequest, "model" | "params" | "fast">,
  inputTokens: number,
): (outputTokens: number) => Amounts {
  const route = fast === undefined ? undefined : model.fastRoute?.[fast ? "on" : "off"];
  const asked = params.serviceTier ?? route?.serviceTier;
  // A provider may serve any call on its standard tier, and with "auto" on its priority one.
  const tiers = new Set([undefined, asked === "auto" ? "priority" : asked]);
  const cacheWrite1h = retentionOf({ model, params }) === "long" ? inputTokens : undefined;

  return (output) => {
    const usages = [
      makeUsage({ input: inputTokens, output }),
      { ...makeUsage({ cacheWrite: inputTokens, output }), cacheWrite1h },
    ];
    const prices = [...tiers].flatMap((servedTier) =>
      usages.map((usage) => chargeFor(model, { ...usage, servedModel: route?.modelId, servedTier }).usd),
    );
    return { tokens: inputTokens + output, usd: Math.max(...prices) };
  };
}

/** How many prompt tokens the smallest of the caps buys from a model, with nothing spent. `Infinity` if none limits it. */
export function smallestCapInTokens(caps: readonly Cap[], model: Model): number {
  const worstCase = worstCaseOf({ model, params: model.params, fast: undefined }, SAMPLE_TOKENS);
  const inTokens = ({ unit, limit }: Cap) => {
    if (unit === "tokens") return limit;
    const { usd } = worstCase(0);
    return usd > 0 ? Math.floor((limit / usd) * SAMPLE_TOKENS) : Infinity;
  };
  return Math.min(...caps.map(inTokens));
}
