import type { ChatCompletionMessageParam } from "openai/resources/chat/completions";
import type { AssistantMessage, Message, ModelRequest, ThinkingFormat } from "../../../core/provider/provider.js";
import { dataUrl, loadContent, NO_ANSWER, replayOf, withToolImagesAsUser } from "../messages.js";
import { thinkingFields } from "../profiles/compatible.js";
import { isBeforeGemini3 } from "../profiles/gemini.js";
import { effortWithTools, refusesEffortWithTools } from "../profiles/gpt.js";
import type { ChatReplay } from "./chat-reply.js";
import { cacheMarkerOf, maxTokensOf, temperatureOf } from "./params.js";

/** These need their reasoning handed back in a tool loop. */
const REPLAYS_REASONING: readonly (ThinkingFormat | undefined)[] = ["deepseek", "moonshot", "zai"];
/** Mistral's models refuse a user message straight after a tool's result, whoever hosts them. */
const NEEDS_REPLY_AFTER_TOOLS = /(?:mis|mix|magis|minis|devs|codes|maths|leans|pix|vox)tral/i;
/** Gemini 3 refuses a call with no signature, such as another model's. Google documents this one for those. */
const UNSIGNED = { google: { thought_signature: "skip_thought_signature_validator" } };

export type Quirk = "always_thinks" | "no_effort_with_tools" | "needs_reply_after_tools";

export function chatRequestBody(asked: ModelRequest, quirks: readonly Quirk[] = []) {
  const thinking = asked.thinking === "off" && quirks.includes("always_thinks") ? "low" : asked.thinking;
  const request = { ...asked, thinking };
  const { model, params, system, tools } = request;
  const needsReply = NEEDS_REPLY_AFTER_TOOLS.test(model.id) || quirks.includes("needs_reply_after_tools");
  const refusesEffort = tools.length > 0 && (refusesEffortWithTools(model) || quirks.includes("no_effort_with_tools"));
  const { cacheControlFormat, maxTokensField = "max_tokens", supportsUsageInStreaming = true } = model.compat ?? {};
  const history = withToolImagesAsUser(request.messages).map((message) => toWire(message, request));
  const messages: ChatCompletionMessageParam[] = [
    { role: "system", content: system },
    ...(needsReply ? withReplyAfterTools(history) : history),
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
    ...(refusesEffort ? { reasoning_effort: effortWithTools(model) } : thinkingFields(model, thinking)),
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

  const stored = replayOf<ChatReplay>(message, request.model) ?? [];
  const { details, extraContents } = Array.isArray(stored) ? { details: stored, extraContents: undefined } : stored;
  const extras = extraContents ?? (needsSignature(request) ? [UNSIGNED] : []);
  const calls = message.toolCalls.map(({ id, ...call }, i) => ({
    id,
    type: "function" as const,
    function: call,
    extra_content: extras[i] ?? undefined,
  }));
  return {
    role: "assistant",
    content: message.text || null,
    tool_calls: calls.length > 0 ? calls : undefined,
    ...(details.length > 0 ? { reasoning_details: details } : reasoningOf(message, request)),
  };
}

/** OpenRouter has a form of its own for signatures. */
function needsSignature({ model: { id, compat } }: ModelRequest): boolean {
  return /gemini-/.test(id) && !isBeforeGemini3(id) && compat?.thinkingFormat !== "openrouter";
}

function reasoningOf(message: AssistantMessage, { model, thinking }: ModelRequest) {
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
