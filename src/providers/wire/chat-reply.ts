import { randomUUID } from "node:crypto";
import type { ChatCompletionChunk } from "openai/resources/chat/completions";
import { makeUsage, type Usage } from "../../usage/usage.js";
import { ModelFailure } from "../failure.js";
import type { ModelReply, ModelRequest, ToolCall } from "../provider.js";

type Count = number | null | undefined;

/** Compatible servers spell the same counters in several ways. */
interface WireUsage {
  prompt_tokens?: Count;
  input_tokens?: Count;
  completion_tokens?: Count;
  output_tokens?: Count;
  total_tokens?: Count;
  cached_tokens?: Count;
  prompt_cache_hit_tokens?: Count;
  prompt_tokens_details?: { cached_tokens?: Count; cache_write_tokens?: Count } | null;
}

export interface Chunk {
  usage?: WireUsage | null;
  choices?: {
    delta?: ChatCompletionChunk.Choice.Delta & { reasoning_content?: string | null; reasoning?: string | null };
    finish_reason?: string | null;
    usage?: WireUsage | null;
  }[];
}

/** Gathers a stream of chunks into one reply. */
export async function readReply(chunks: AsyncIterable<Chunk>, onDelta: ModelRequest["onDelta"]): Promise<ModelReply> {
  const reply: ModelReply = { text: "", reasoning: "", toolCalls: [], usage: undefined, ending: "complete" };
  const callsByIndex = new Map<number, ToolCall>();
  let finishReason: string | undefined;

  for await (const chunk of chunks) {
    const choice = chunk.choices?.[0];
    const delta = choice?.delta ?? {};
    const text = delta.content ?? "";
    const reasoning = delta.reasoning_content ?? delta.reasoning ?? "";

    reply.text += text;
    reply.reasoning += reasoning;
    reply.usage = readUsage(chunk.usage ?? choice?.usage) ?? reply.usage;
    if (delta.refusal) reply.ending = "refusal";
    for (const part of delta.tool_calls ?? []) addCallPart(part, callsByIndex, reply.toolCalls);
    finishReason = choice?.finish_reason ?? finishReason;
    onDelta({ text, reasoning });
  }

  if (!finishReason || finishReason === "error")
    throw new ModelFailure("cut_off", "the stream ended before the answer");
  if (finishReason === "length") reply.ending = "length";
  if (finishReason === "content_filter") reply.ending = "refusal";
  return reply;
}

function addCallPart(
  part: ChatCompletionChunk.Choice.Delta.ToolCall,
  callsByIndex: Map<number, ToolCall>,
  calls: ToolCall[],
): void {
  let call = callsByIndex.get(part.index);
  // Some servers give every call the same index, and some give no id.
  if (!call || (part.id && part.id !== call.id && part.function?.name)) {
    call = { id: part.id || `call_${randomUUID().slice(0, 8)}`, name: "", arguments: "" };
    callsByIndex.set(part.index, call);
    calls.push(call);
  }
  call.name ||= part.function?.name ?? "";
  call.arguments += part.function?.arguments ?? "";
}

function readUsage(wire: WireUsage | null | undefined): Usage | undefined {
  if (!wire) return undefined;
  const details = wire.prompt_tokens_details;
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
