import type { ChatCompletionMessageParam } from "openai/resources/chat/completions";
import { thinkingFields } from "../profiles/compatible.js";
import type { Message, ModelRequest, ThinkingFormat } from "../provider.js";

/** These refuse a tool loop whose reasoning is not handed back. */
const REPLAYS_REASONING: readonly (ThinkingFormat | undefined)[] = ["deepseek", "moonshot"];

export function chatRequestBody({ model, params, system, messages, tools, thinking, loadImage }: ModelRequest) {
  const { thinkingFormat, maxTokensField = "max_tokens", supportsUsageInStreaming = true } = model.compat ?? {};
  const replaysReasoning = REPLAYS_REASONING.includes(thinkingFormat) && thinking !== "off";

  return {
    model: model.id,
    stream: true,
    stream_options: supportsUsageInStreaming ? { include_usage: true } : undefined,
    tools: tools.length > 0 ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
    messages: [
      { role: "system", content: system },
      ...messages.map((message) => toWire(message, replaysReasoning, loadImage)),
    ],
    [maxTokensField]: params.maxTokens ?? model.maxTokens,
    temperature: params.temperature,
    service_tier: params.serviceTier,
    ...thinkingFields(model, thinking),
  };
}

function toWire(
  message: Message,
  replaysReasoning: boolean,
  loadImage: ModelRequest["loadImage"],
): ChatCompletionMessageParam {
  if (message.role === "user") {
    const images = (message.images ?? []).flatMap((image) => {
      const data = loadImage(image);
      return data ? [{ type: "image_url" as const, image_url: { url: `data:${image.mediaType};base64,${data}` } }] : [];
    });
    return {
      role: "user",
      content: images.length > 0 ? [{ type: "text", text: message.text }, ...images] : message.text,
    };
  }
  if (message.role === "tool") return { role: "tool", tool_call_id: message.callId, content: message.text };
  if (message.toolCalls.length === 0) return { role: "assistant", content: message.text };

  return {
    role: "assistant",
    content: message.text || null,
    tool_calls: message.toolCalls.map(({ id, ...call }) => ({ id, type: "function", function: call })),
    ...(replaysReasoning && { reasoning_content: message.reasoning ?? "" }),
  };
}
