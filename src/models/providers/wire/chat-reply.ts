import type { ChatCompletionChunk } from "openai/resources/chat/completions";
import { endedEarly, ModelFailure, stoppedWith } from "../../../core/provider/failure.js";
import type { ModelReply, ModelRequest } from "../../../core/provider/provider.js";
import type { Json } from "../messages.js";
import { CallGatherer, type CallPart } from "./chat-calls.js";
import type { EventStream } from "./openai-stream.js";
import { readUsage, type WireUsage } from "./openai-usage.js";

/** OpenRouter's form of the reasoning that a model needs back. The text of one detail comes in pieces. */
interface ReasoningDetail {
  type: string;
  index?: number;
  text?: string;
  summary?: string;
  signature?: string | null;
  data?: string;
}

/** What is stored to hand back. A bare list holds reasoning details alone. */
export type ChatReplay = ReasoningDetail[] | { details: ReasoningDetail[]; extraContents: Json[] };

/** Mistral's thinking models stream a list of these in place of a string. */
interface ContentPart {
  text?: string;
  thinking?: ContentPart[];
}

interface ChunkDelta extends Omit<ChatCompletionChunk.Choice.Delta, "content" | "tool_calls"> {
  tool_calls?: CallPart[] | null;
  content?: string | ContentPart[] | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  reasoning_details?: ReasoningDetail[] | null;
}

export interface Chunk {
  model?: string;
  service_tier?: string | null;
  usage?: WireUsage | null;
  choices?: { delta?: ChunkDelta; finish_reason?: string | null; usage?: WireUsage | null }[];
}

/** How OpenRouter, Z.AI, DeepSeek and vLLM say that the fault was theirs. */
const BROKEN_OFF = ["error", "network_error", "insufficient_system_resource", "aborted", "abort"];
/** How Z.AI and Mistral say that the window is full. */
const OUT_OF_ROOM = ["model_context_window_exceeded", "model_length"];
const FILTERED = ["content_filter", "sensitive"];

/** Gathers a stream of chunks into one reply. */
export async function readReply(chunks: EventStream<Chunk>, onDelta: ModelRequest["onDelta"]): Promise<ModelReply> {
  const reply: ModelReply = { text: "", reasoning: "", toolCalls: [], usage: undefined, ending: "complete" };
  const gatherer = new CallGatherer();
  const details: ReasoningDetail[] = [];
  let finishReason: string | undefined;

  const isDone = await chunks((chunk) => {
    const choice = chunk.choices?.[0];
    const delta = choice?.delta ?? {};
    const words = wordsOf(delta);

    reply.text += words.text;
    reply.reasoning += words.reasoning;
    const usage = readUsage(chunk.usage ?? choice?.usage);
    if (usage) reply.usage = { ...usage, servedModel: chunk.model, servedTier: chunk.service_tier ?? undefined };
    for (const detail of delta.reasoning_details ?? []) addDetail(detail, details);
    if (delta.refusal) reply.ending = "refusal";
    for (const part of delta.tool_calls ?? []) gatherer.add(part);
    finishReason = choice?.finish_reason || finishReason;
    onDelta({ text: words.text, reasoning: words.reasoning, isProgress: hasMoreThanWords(delta) });
  });
  // Some servers give no reason for an ordinary end.
  if (isDone) finishReason ??= "stop";

  reply.ending = endingOf(finishReason, reply);
  reply.toolCalls = gatherer.calls;
  const { extraContents } = gatherer;
  const replay: ChatReplay = extraContents ? { details, extraContents } : details;
  if (extraContents || details.length > 0) reply.replay = { api: "openai-completions", json: JSON.stringify(replay) };
  return reply;
}

function hasMoreThanWords({ tool_calls, reasoning_details, refusal }: ChunkDelta): boolean {
  return Boolean(
    refusal ||
      tool_calls?.some((part) => part.function?.name || part.function?.arguments) ||
      reasoning_details?.some(({ text, summary, signature, data }) => text || summary || signature || data),
  );
}

function wordsOf({ content, reasoning_content, reasoning }: ChunkDelta): { text: string; reasoning: string } {
  if (!Array.isArray(content)) return { text: content ?? "", reasoning: reasoning_content || reasoning || "" };
  const join = (parts: ContentPart[]) => parts.map(({ text = "" }) => text).join("");
  return { text: join(content), reasoning: join(content.flatMap(({ thinking = [] }) => thinking)) };
}

/** Throws if the reason leaves no answer to use. */
function endingOf(reason: string | undefined, { text, ending }: ModelReply): ModelReply["ending"] {
  if (!reason) throw endedEarly();
  if (BROKEN_OFF.includes(reason)) throw stoppedWith(reason);
  if (OUT_OF_ROOM.includes(reason) && !text) throw new ModelFailure("context_overflow", reason);
  if (OUT_OF_ROOM.includes(reason) || reason === "length") return "length";
  return FILTERED.includes(reason) ? "refusal" : ending;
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
