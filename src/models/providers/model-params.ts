import type { ModelParams } from "../../core/provider/provider.js";

/** An agent's `params` over its model's, key by key. */
export function paramsFor({ model, agent }: Record<"model" | "agent", { params: ModelParams }>): ModelParams {
  return { ...model.params, ...agent.params };
}
