import type { ChatRequest, ChatResponse, Message as OllamaMessage } from "ollama/browser";
import { linesOf } from "../../../base/lines.js";
import { brokenStream, endedEarly, httpFailure } from "../../../core/provider/failure.js";
import type { CallModel, Message, ModelReply, ModelRequest } from "../../../core/provider/provider.js";
import { makeUsage, type Usage } from "../../../core/provider/usage.js";
import { loadContent, newCallId, readArguments, withToolImagesAsUser } from "../messages.js";
import { ollamaThink } from "../profiles/ollama.js";
import { bearerHeaders, ollamaRoot } from "./addresses.js";
import { maxTokensOf, temperatureOf } from "./params.js";
import { checkedFetch } from "./transport.js";

type Chunk = Partial<ChatResponse> & { prompt_eval_cached_count?: number; error?: string };

export const call: CallModel = async (request) => {
  const body = requestBody(request);
  try {
    return await readReply(postForLines(request, body), request.onDelta);
  } catch (error) {
    throw brokenStream(error);
  }
};

function requestBody(request: ModelRequest): ChatRequest & { truncate: boolean; shift: boolean } {
  const { model, system, tools, thinking } = request;
  const messages = withToolImagesAsUser(request.messages).map((message) => toWire(message, request));
  return {
    model: model.id,
    stream: true,
    messages: [{ role: "system", content: system }, ...messages],
    tools: tools.length > 0 ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
    think: ollamaThink(model, thinking),
    // Otherwise Ollama drops the start of a prompt that is too long, and says nothing.
    truncate: false,
    shift: false,
    options: { num_ctx: model.contextWindow, num_predict: maxTokensOf(request), temperature: temperatureOf(request) },
  };
}

/** Ollama's SDK is not used here: it prints any line that it cannot parse, and returns the answer without that line. */
async function* postForLines({ model: { endpoint }, apiKey, signal }: ModelRequest, body: ChatRequest) {
  const url = `${ollamaRoot(endpoint.baseUrl)}/api/chat`;
  const headers = { "content-type": "application/json", ...bearerHeaders(endpoint, apiKey) };
  const response = await checkedFetch(endpoint)(url, { method: "POST", headers, body: JSON.stringify(body), signal });
  if (response.body) yield* linesOf(response.body.pipeThrough(new TextDecoderStream()));
}

function toWire(message: Message, request: ModelRequest): OllamaMessage {
  if (message.role === "tool") return { role: "tool", tool_name: message.name, content: message.text };
  if (message.role === "user") {
    const { text, images } = loadContent(message, request);
    return { role: "user", content: text, images: images.length > 0 ? images.map(({ data }) => data) : undefined };
  }

  const calls = message.toolCalls.map(({ name, arguments: json }) => ({
    function: { name, arguments: readArguments(json) ?? {} },
  }));
  const inToolLoop = calls.length > 0 && { tool_calls: calls, thinking: message.reasoning || undefined };
  return { role: "assistant", content: message.text, ...inToolLoop };
}

async function readReply(lines: AsyncIterable<string>, onDelta: ModelRequest["onDelta"]): Promise<ModelReply> {
  const reply: ModelReply = { text: "", reasoning: "", toolCalls: [], usage: undefined, ending: "complete" };

  for await (const line of lines) {
    const chunk: Chunk = JSON.parse(line.trim() || "{}");
    if (chunk.error) throw httpFailure({ detail: chunk.error });

    const { content: text = "", thinking: reasoning = "", tool_calls: calls = [] } = chunk.message ?? {};
    reply.text += text;
    reply.reasoning += reasoning;
    for (const { function: call } of calls) {
      reply.toolCalls.push({ id: newCallId(), name: call.name, arguments: JSON.stringify(call.arguments ?? {}) });
    }
    onDelta({ text, reasoning, isProgress: calls.length > 0 });
    if (chunk.done) {
      return { ...reply, usage: readUsage(chunk), ending: chunk.done_reason === "length" ? "length" : "complete" };
    }
  }
  throw endedEarly();
}

function readUsage(chunk: Chunk): Usage | undefined {
  const { prompt_eval_count: prompt = 0, prompt_eval_cached_count: cacheRead = 0, eval_count: output } = chunk;
  const usage = makeUsage({ input: Math.max(0, prompt - cacheRead), cacheRead, output });
  return usage.total > 0 ? usage : undefined;
}
