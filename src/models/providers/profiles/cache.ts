import { HOUR_MS, MINUTE_MS } from "../../../base/time.js";
import type { Api, Model, ModelParams } from "../../../core/provider/provider.js";
import { readClaude } from "./claude.js";

export type Retention = NonNullable<ModelParams["cacheRetention"]>;

/** How long a cached prompt can be counted on. Some vendors keep one for longer when they have room. */
export const CACHE_LIFE_MS: Record<Retention, number> = { none: 0, short: 5 * MINUTE_MS, long: HOUR_MS };

const GPT_WITH_LONG_CACHE = /^gpt-(4\.1|5(\.[0-5])?)(-codex.*|-\d{4}.*)?$/;

/** The most that a model can be asked for. It depends on who serves it as much as on the model. */
const LONGEST: Record<Api, (model: Model) => Retention> = {
  "anthropic-messages": ({ id }) => (/minimax/i.test(id) ? "short" : "long"),
  "bedrock-converse-stream"({ id }) {
    const version = readClaude(id)?.version ?? 0;
    return version >= 405 ? "long" : version >= 307 ? "short" : "none";
  },
  "openai-completions": ({ compat }) => (compat?.cacheControlFormat ? "long" : "short"),
  "openai-responses": ({ id }) => (GPT_WITH_LONG_CACHE.test(id) ? "long" : "short"),
  "google-generative-ai": () => "short",
  ollama: () => "short",
};

/** The retention that a call gets: the one asked for, or the longest that the model has. */
export function retentionOf({ model, params }: { model: Model; params: ModelParams }): Retention {
  const asked = params.cacheRetention ?? "short";
  const longest = model.longestCache ?? (model.api ? LONGEST[model.api](model) : "short");
  return CACHE_LIFE_MS[asked] <= CACHE_LIFE_MS[longest] ? asked : longest;
}
