import type { ChatCompletionChunk } from "openai/resources/chat/completions";
import { endedEarly } from "../failure.js";
import { newCallId } from "../messages.js";
import type { ModelReply, ModelRequest, ToolCall } from "../provider.js";
import { readUsage, type WireUsage } from "./openai-usage.js";

/** OpenRouter's form of the reasoning that a model needs back. The text of one detail comes in pieces. */
interface ReasoningDetail {
  type: string;
  index?: number;
  text?: string;
  summary?: string;
  signature?: string | null;
}

export interface Chunk {
  model?: string;
  service_tier?: string | null;
  usage?: WireUsage | null;
  choices?: {
    delta?: ChatCompletionChunk.Choice.Delta & {
      reasoning_content?: string | null;
      reasoning?: string | null;
      reasoning_details?: ReasoningDetail[] | null;
    };
    finish_reason?: string | null;
    usage?: WireUsage | null;
  }[];
}

/** How OpenRouter, Z.AI and DeepSeek say that the fault was theirs. */
const BROKEN_OFF = ["error", "network_error", "insufficient_system_resource"];

/** Gathers a stream of chunks into one reply. */
export async function readReply(chunks: AsyncIterable<Chunk>, onDelta: ModelRequest["onDelta"]): Promise<ModelReply> {
  const reply: ModelReply = { text: "", reasoning: "", toolCalls: [], usage: undefined, ending: "complete" };
  const callsByIndex = new Map<number, ToolCall>();
  const details: ReasoningDetail[] = [];
  let finishReason: string | undefined;

  for await (const chunk of chunks) {
    const choice = chunk.choices?.[0];
    const delta = choice?.delta ?? {};
    const text = delta.content ?? "";
    const reasoning = delta.reasoning_content ?? delta.reasoning ?? "";

    reply.text += text;
    reply.reasoning += reasoning;
    const usage = readUsage(chunk.usage ?? choice?.usage);
    if (usage) reply.usage = { ...usage, servedModel: chunk.model, servedTier: chunk.service_tier ?? undefined };
    for (const detail of delta.reasoning_details ?? []) addDetail(detail, details);
    if (delta.refusal) reply.ending = "refusal";
    for (const part of delta.tool_calls ?? []) addCallPart(part, callsByIndex, reply.toolCalls);
    finishReason = choice?.finish_reason ?? finishReason;
    onDelta({ text, reasoning });
  }

  if (!finishReason || BROKEN_OFF.includes(finishReason)) throw endedEarly();
  if (details.length > 0) reply.replay = { api: "openai-completions", json: JSON.stringify(details) };
  if (finishReason === "length") reply.ending = "length";
  if (finishReason === "content_filter" || finishReason === "sensitive") reply.ending = "refusal";
  return reply;
}

function addDetail(piece: ReasoningDetail, details: ReasoningDetail[]): void {
  const last = details.at(-1);
  if (last?.type !== piece.type || last.index !== piece.index || piece.type === "reasoning.encrypted") {
    details.push(piece);
    return;
  }
  if (piece.text) last.text = (last.text ?? "") + piece.text;
  if (piece.summary) last.summary = (last.summary ?? "") + piece.summary;
  if (piece.signature) last.signature = piece.signature;
}

function addCallPart(
  part: ChatCompletionChunk.Choice.Delta.ToolCall,
  callsByIndex: Map<number, ToolCall>,
  calls: ToolCall[],
): void {
  let call = callsByIndex.get(part.index);
  // Some servers give every call the same index, and some give no id.
  if (!call || (part.id && part.id !== call.id && part.function?.name)) {
    call = { id: part.id || newCallId(), name: "", arguments: "" };
    callsByIndex.set(part.index, call);
    calls.push(call);
  }
  call.name ||= part.function?.name ?? "";
  call.arguments += part.function?.arguments ?? "";
}
