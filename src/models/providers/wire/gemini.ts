import {
  ApiError,
  type FunctionCall,
  type GenerateContentResponse,
  type GenerateContentResponseUsageMetadata,
  GoogleGenAI,
  type Part,
} from "@google/genai/web";
import { brokenStream, endedEarly, httpFailure, stoppedWith } from "../../../core/provider/failure.js";
import type { CallModel, ModelReply, ModelRequest, ToolCall } from "../../../core/provider/provider.js";
import { makeUsage, type Usage } from "../../../core/provider/usage.js";
import { newCallId } from "../messages.js";
import { geminiRoot } from "./addresses.js";
import { geminiRequest } from "./gemini-request.js";
import { checkedFetch, oncePerKey } from "./transport.js";

const REFUSALS = /SAFETY|RECITATION|LANGUAGE|BLOCKLIST|PROHIBITED|SPII/;
const LIMITS = /MAX_TOKENS|CONTINUATION/;
/** Finish reasons that a retry usually cures. */
const MISHAPS = /MALFORMED|UNEXPECTED|TOO_MANY|OTHER/;

/** The SDK's build for the web reads nothing from the environment, and leaves out Google Cloud's sign-in. */
const clientFor = oncePerKey((endpoint, apiKey) => {
  const { root: baseUrl, apiVersion } = geminiRoot(endpoint.baseUrl);
  const httpOptions = { baseUrl, apiVersion, headers: endpoint.headers, fetch: checkedFetch(endpoint) };
  return new GoogleGenAI({ apiKey: apiKey ?? "none", httpOptions });
});

export const call: CallModel = async (request) => {
  const parameters = geminiRequest(request);
  try {
    const chunks = await clientFor(request).models.generateContentStream(parameters);
    request.onDelta({});
    return await readReply(chunks, request.onDelta);
  } catch (error) {
    throw error instanceof ApiError
      ? httpFailure({ status: error.status, detail: error.message })
      : brokenStream(error);
  }
};

async function readReply(
  chunks: AsyncIterable<GenerateContentResponse>,
  onDelta: ModelRequest["onDelta"],
): Promise<ModelReply> {
  const reply: ModelReply = { text: "", reasoning: "", toolCalls: [], usage: undefined, ending: "complete" };
  const parts: Part[] = [];
  let counted: GenerateContentResponse | undefined;
  let finishReason: string | undefined;

  for await (const chunk of chunks) {
    const candidate = chunk.candidates?.[0];
    const delta = { text: "", reasoning: "", isProgress: false };
    for (const part of candidate?.content?.parts ?? []) {
      delta[part.thought ? "reasoning" : "text"] += part.text ?? "";
      if (part.functionCall || part.thoughtSignature) delta.isProgress = true;
      keep(part, parts);
    }
    reply.text += delta.text;
    reply.reasoning += delta.reasoning;
    if (chunk.usageMetadata?.promptTokenCount) counted = chunk;
    finishReason = chunk.promptFeedback?.blockReason ? "PROHIBITED" : (candidate?.finishReason ?? finishReason);
    onDelta(delta);
  }

  reply.ending = endingOf(finishReason);
  reply.toolCalls = parts.flatMap(({ functionCall }) => (functionCall ? toToolCall(functionCall) : []));
  if (counted?.usageMetadata) {
    const servedTier = counted.sdkHttpResponse?.headers?.["x-gemini-service-tier"];
    reply.usage = { ...readUsage(counted.usageMetadata), servedModel: counted.modelVersion, servedTier };
  }
  if (parts.some((part) => part.thoughtSignature)) {
    reply.replay = { api: "google-generative-ai", json: JSON.stringify(parts) };
  }
  return reply;
}

/** Throws if the reason leaves no answer to use. */
function endingOf(reason: string | undefined): ModelReply["ending"] {
  if (!reason) throw endedEarly();
  if (MISHAPS.test(reason)) throw stoppedWith(reason);
  if (LIMITS.test(reason)) return "length";
  return REFUSALS.test(reason) ? "refusal" : "complete";
}

function toToolCall({ id = newCallId(), name = "", args = {} }: FunctionCall): ToolCall {
  return { id, name, arguments: JSON.stringify(args) };
}

/** A signature must stay on its own part. Plain text is joined up, and an unsigned summary of thought is not needed back. */
function keep(part: Part, parts: Part[]): void {
  const last = parts.at(-1);
  if (part.thoughtSignature || part.functionCall) parts.push(part);
  else if (part.thought || !part.text) return;
  else if (last?.text && !last.thoughtSignature) last.text += part.text;
  else parts.push({ text: part.text });
}

function readUsage(counts: GenerateContentResponseUsageMetadata): Usage {
  const {
    promptTokenCount = 0,
    cachedContentTokenCount: cacheRead = 0,
    candidatesTokenCount = 0,
    thoughtsTokenCount = 0,
  } = counts;
  return makeUsage({
    input: Math.max(0, promptTokenCount - cacheRead),
    cacheRead,
    output: candidatesTokenCount + thoughtsTokenCount,
  });
}
