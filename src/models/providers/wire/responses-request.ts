import type { ResponseInputItem } from "openai/resources/responses/responses";
import type { Message, ModelRequest } from "../../../core/provider/provider.js";
import { dataUrl, loadContent, replayOf } from "../messages.js";
import { gptCacheFields, gptEffort } from "../profiles/gpt.js";
import { maxTokensOf, temperatureOf } from "./params.js";

const DELEGATE =
  "For this turn, split the work wherever its parts are independent. Give those parts to sub-agents with " +
  "sessions_spawn, then check their results and combine them yourself.";

export function responsesRequestBody(request: ModelRequest, { getsSummaries }: { getsSummaries: boolean }) {
  const { model, params, system, messages, tools, thinking } = request;
  const effort = gptEffort(model, thinking);
  const thinks = model.reasoning && effort !== "none";

  const input = messages.map((message) => toItems(message, request));
  // After the turn's own message and not in the instructions, so that the cache of all before it holds.
  if (thinking === "ultra" && tools.some(({ name }) => name === "sessions_spawn")) {
    input[messages.findLastIndex(({ role }) => role === "user")]?.push({ role: "developer", content: DELEGATE });
  }

  return {
    model: model.id,
    instructions: system,
    input: input.flat(),
    tools: tools.length > 0 ? tools.map((tool) => ({ type: "function", ...tool, strict: false })) : undefined,
    // OpenAI keeps nothing, so the reasoning travels with the history.
    store: false,
    include: thinks ? ["reasoning.encrypted_content"] : undefined,
    reasoning: effort ? { effort, summary: thinks && getsSummaries ? "auto" : undefined } : undefined,
    max_output_tokens: maxTokensOf(request),
    temperature: thinks ? undefined : temperatureOf(request),
    service_tier: params.serviceTier,
    ...gptCacheFields(model, params),
  };
}

function toItems(message: Message, request: ModelRequest): ResponseInputItem[] {
  if (message.role === "assistant") {
    // OpenAI infers an item's `type`, but llama.cpp refuses an answer without one.
    return (
      replayOf<ResponseInputItem[]>(message, request.model) ?? [
        ...(message.text ? [{ type: "message", role: "assistant", content: message.text } as const] : []),
        ...message.toolCalls.map(({ id, ...call }) => ({ type: "function_call" as const, call_id: id, ...call })),
      ]
    );
  }

  const { text, images } = loadContent(message, request);
  const parts = images.map((image) => ({ type: "input_image", image_url: dataUrl(image), detail: "auto" }) as const);
  const content = parts.length > 0 ? [{ type: "input_text" as const, text }, ...parts] : text;
  return [
    message.role === "user"
      ? { role: "user", content }
      : { type: "function_call_output", call_id: message.callId, output: content },
  ];
}
