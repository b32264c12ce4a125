import type { ModelRequest } from "../../../core/provider/provider.js";
import { retentionOf } from "../profiles/cache.js";

export function maxTokensOf({ params, model }: ModelRequest): number | undefined {
  return params.maxTokens ?? model.maxTokens;
}

/** Left out for a model that would refuse it. */
export function temperatureOf({ params, model }: ModelRequest): number | undefined {
  return model.compat?.supportsTemperature === false ? undefined : params.temperature;
}

/** Anthropic's `cache_control`. */
export function cacheMarkerOf(request: ModelRequest) {
  const retention = retentionOf(request);
  if (retention === "none") return undefined;
  return { type: "ephemeral", ttl: retention === "long" ? "1h" : undefined } as const;
}
