import { estimatePrompt } from "../context/estimate.js";
import type { Model, ModelRequest, Prompt } from "../providers/provider.js";
import { type CallUsage, makeUsage, recordCall } from "../usage/usage.js";
import type { Amounts } from "./caps.js";
import type { Charge } from "./meters.js";

const IMAGE_TOKENS = 1600;

const priceOf = (model: Model, usage: CallUsage) => recordCall(model, usage).usage?.cost?.nanoUsd;

export const hasPrice = (model: Model) => priceOf(model, makeUsage({ input: 1 })) !== undefined;

/** A fast route that has no price of its own is estimated at the usual one. */
export function chargeFor(model: Model, usage: CallUsage): Charge {
  const exact = priceOf(model, usage);
  const usual = exact === undefined ? priceOf(model, makeUsage(usage)) : undefined;
  return { tokens: usage.total, usd: exact ?? usual ?? 0, estimates: usual === undefined ? 0 : 1 };
}

export function estimateInput(prompt: Prompt): number {
  const images = prompt.messages.flatMap((message) => (message.role !== "assistant" && message.images) || []);
  return estimatePrompt(prompt).total + images.length * IMAGE_TOKENS;
}

/** The most that a call can come to: nothing is read from a cache, and all of it is written to one if that costs more. */
export function worstCaseOf(
  { model, params, fast }: Pick<ModelRequest, "model" | "params" | "fast">,
  inputTokens: number,
): (outputTokens: number) => Amounts {
  const route = fast ? model.fastRoute?.on : undefined;
  const served = { servedModel: route?.modelId, servedTier: params.serviceTier ?? route?.serviceTier };
  const cacheWrite1h = params.cacheRetention === "long" ? inputTokens : undefined;

  return (output) => {
    const usages = [
      makeUsage({ input: inputTokens, output }),
      { ...makeUsage({ cacheWrite: inputTokens, output }), cacheWrite1h },
    ];
    const prices = usages.map((usage) => chargeFor(model, { ...usage, ...served }).usd);
    return { tokens: inputTokens + output, usd: Math.max(...prices) };
  };
}
