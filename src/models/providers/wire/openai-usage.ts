import { makeUsage, type Usage } from "../../../core/provider/usage.js";

type Count = number | null | undefined;
type CacheCounts = { cached_tokens?: Count; cache_write_tokens?: Count } | null;

/** Compatible servers spell the same counters in several ways. */
export interface WireUsage {
  prompt_tokens?: Count;
  input_tokens?: Count;
  completion_tokens?: Count;
  output_tokens?: Count;
  total_tokens?: Count;
  cached_tokens?: Count;
  prompt_cache_hit_tokens?: Count;
  prompt_tokens_details?: CacheCounts;
  input_tokens_details?: CacheCounts;
}

/** For counts in OpenAI's style, where the prompt includes its cached part. */
export function readUsage(wire: WireUsage | null | undefined): Usage | undefined {
  if (!wire) return undefined;
  const details = wire.prompt_tokens_details ?? wire.input_tokens_details;
  const prompt = firstCount(wire.prompt_tokens, wire.input_tokens);
  const completion = firstCount(wire.completion_tokens, wire.output_tokens);
  // No real prompt is empty: zeros are how some servers say that they do not count.
  if (prompt + completion === 0) return undefined;

  const cacheRead = firstCount(details?.cached_tokens, wire.prompt_cache_hit_tokens, wire.cached_tokens);
  const cacheWrite = firstCount(details?.cache_write_tokens);
  const input = Math.max(0, prompt - cacheRead - cacheWrite);
  // Where reasoning is left out of the completion count, it shows only in the total.
  const output = Math.max(completion, firstCount(wire.total_tokens) - prompt);
  return makeUsage({ input, output, cacheRead, cacheWrite });
}

function firstCount(...counts: Count[]): number {
  return counts.find((count) => Number.isSafeInteger(count) && Number(count) > 0) ?? 0;
}
