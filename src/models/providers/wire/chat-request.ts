import type { ChatCompletionMessageParam } from "openai/resources/chat/completions";
import type { AssistantMessage, Message, ModelRequest, ThinkingFormat } from "../../../core/provider/provider.js";
import { dataUrl, loadContent, NO_ANSWER, replayOf, withToolImagesAsUser } from "../messages.js";
import { thinkingFields } from "../profiles/compatible.js";
import { cacheMarkerOf, maxTokensOf, temperatureOf } from "./params.js";

/** These need their reasoning handed back in a tool loop. */
const REPLAYS_REASONING: readonly (ThinkingFormat | undefined)[] = ["deepseek", "moonshot", "zai"];
/** Mistral's models refuse a user message straight after a tool's result, whoever hosts them. */
const NEEDS_REPLY_AFTER_TOOLS = /(?:mis|mix|magis|minis|devs|codes|pix|vox)tral/i;

export function chatRequestBody(request: ModelRequest) {
  const { model, params, system, tools, thinking } = request;
  const { cacheControlFormat, maxTokensField = "max_tokens", supportsUsageInStreaming = true } = model.compat ?? {};
  const history = withToolImagesAsUser(request.messages).map((message) => toWire(message, request));
  const messages: ChatCompletionMessageParam[] = [
    { role: "system", content: system },
    ...(NEEDS_REPLY_AFTER_TOOLS.test(model.id) ? withReplyAfterTools(history) : history),
  ];

  return {
    model: model.id,
    stream: true,
    stream_options: supportsUsageInStreaming ? { include_usage: true } : undefined,
    tools: tools.length > 0 ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
    messages: cacheControlFormat ? withCacheMarkers(messages, request) : messages,
    [maxTokensField]: maxTokensOf(request),
    temperature: temperatureOf(request),
    service_tier: params.serviceTier,
    ...thinkingFields(model, thinking),
  };
}

function withReplyAfterTools(messages: ChatCompletionMessageParam[]): ChatCompletionMessageParam[] {
  return messages.flatMap((message, i): ChatCompletionMessageParam[] =>
    message.role === "user" && messages[i - 1]?.role === "tool"
      ? [{ role: "assistant", content: NO_ANSWER }, message]
      : [message],
  );
}

function toWire(message: Message, request: ModelRequest): ChatCompletionMessageParam {
  if (message.role === "tool") return { role: "tool", tool_call_id: message.callId, content: message.text };
  if (message.role === "user") {
    const { text, images } = loadContent(message, request);
    const parts = images.map((image) => ({ type: "image_url" as const, image_url: { url: dataUrl(image) } }));
    return { role: "user", content: parts.length > 0 ? [{ type: "text", text }, ...parts] : text };
  }

  const calls = message.toolCalls.map(({ id, ...call }) => ({ id, type: "function" as const, function: call }));
  return {
    role: "assistant",
    content: message.text || null,
    tool_calls: calls.length > 0 ? calls : undefined,
    ...reasoningOf(message, request),
  };
}

function reasoningOf(message: AssistantMessage, { model, thinking }: ModelRequest) {
  if (message.replay) return { reasoning_details: replayOf(message, model) };
  if (thinking === "off" || !REPLAYS_REASONING.includes(model.compat?.thinkingFormat)) return undefined;
  // A call that another model made has none, and an empty string counts as missing.
  return { reasoning_content: message.reasoning || " " };
}

/**
 * Marks three points to cache: the system prompt, which all sessions share, the latest message, and the end of the
 * previous call. The last still matches if the latest message is withdrawn, as a silent heartbeat's is.
 */
function withCacheMarkers(messages: ChatCompletionMessageParam[], request: ModelRequest) {
  const cache_control = cacheMarkerOf(request);
  const marked = [0, messages.findLastIndex(({ role }) => role === "assistant") - 1, messages.length - 1];
  return messages.map((message, i) => {
    if (!cache_control || !message.content || !marked.includes(i)) return message;
    const [first, ...rest] =
      typeof message.content === "string" ? [{ type: "text", text: message.content }] : message.content;
    return { ...message, content: [{ ...first, cache_control }, ...rest] };
  });
}
