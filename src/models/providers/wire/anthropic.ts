import { APIConnectionError, APIError, BaseAnthropic } from "@anthropic-ai/sdk";
import type { MessageDeltaUsage, RawMessageStreamEvent, Usage } from "@anthropic-ai/sdk/resources/messages";
import { fetchWithoutTimeout } from "../../../base/fetch-without-timeout.js";
import { DAY_MS } from "../../../base/time.js";
import { brokenStream, httpFailure, type ModelFailure, unreachable } from "../../../core/provider/failure.js";
import type { CallModel, Endpoint, ModelReply, ModelRequest } from "../../../core/provider/provider.js";
import { type CallUsage, makeUsage } from "../../../core/provider/usage.js";
import { anthropicHeaders, anthropicRoot } from "./addresses.js";
import { BlockReader } from "./claude-blocks.js";
import { claudeRequest } from "./claude-request.js";
import { cacheMarkerOf } from "./params.js";
import { oncePerKey } from "./transport.js";

/** The SDK takes credentials, tracing and extra headers from the environment, so its headers are replaced whole. */
const clientFor = oncePerKey((endpoint, apiKey) => {
  const headers = anthropicHeaders(endpoint, apiKey);
  return new BaseAnthropic({
    baseURL: anthropicRoot(endpoint.baseUrl),
    apiKey: "unused",
    openTelemetry: false,
    logLevel: "off",
    maxRetries: 0,
    timeout: DAY_MS,
    streamIdleTimeout: null,
    fetch: (url, init) => fetchWithoutTimeout(url, { ...init, headers }),
  });
});

export const call: CallModel = async (request) => {
  const options = { body: requestBody(request), stream: true, signal: request.signal };
  try {
    const events = await clientFor(request).post<AsyncIterable<RawMessageStreamEvent>>("/v1/messages", options);
    return await readReply(events, request.onDelta);
  } catch (error) {
    throw toFailure(error, request.model.endpoint);
  }
};

function requestBody(request: ModelRequest) {
  const { model, params, system, tools } = request;
  const { turns, cachedTurns, maxTokens, fields, temperature } = claudeRequest(request);
  const cache_control = cacheMarkerOf(request);

  return {
    model: model.id,
    stream: true,
    max_tokens: maxTokens,
    system: system ? [{ type: "text", text: system, cache_control }] : undefined,
    tools:
      tools.length > 0 ? tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters })) : undefined,
    messages: turns.map((turn, i) => {
      if (!cachedTurns.includes(i)) return turn;
      return { ...turn, content: [...turn.content.slice(0, -1), { ...turn.content.at(-1), cache_control }] };
    }),
    temperature,
    service_tier: params.serviceTier,
    ...fields,
  };
}

async function readReply(
  events: AsyncIterable<RawMessageStreamEvent>,
  onDelta: ModelRequest["onDelta"],
): Promise<ModelReply> {
  const blocks = new BlockReader(onDelta);
  let first: { model: string; usage?: Usage } | undefined;
  let last: { delta: { stop_reason: string | null }; usage?: MessageDeltaUsage } | undefined;

  for await (const event of events) {
    if (event.type === "content_block_delta") {
      const { index, delta } = event;
      if (delta.type === "text_delta") blocks.add(index, "text", delta.text);
      else if (delta.type === "thinking_delta") blocks.add(index, "thinking", delta.thinking);
      else if (delta.type === "signature_delta") blocks.sign(index, delta.signature);
      else if (delta.type === "input_json_delta") blocks.add(index, "tool_use", delta.partial_json);
    } else if (event.type === "content_block_start") {
      const { index, content_block: block } = event;
      if (block.type === "text") blocks.add(index, "text", block.text);
      else if (block.type === "thinking") blocks.add(index, "thinking", block.thinking);
      else if (block.type === "redacted_thinking") blocks.add(index, "redacted_thinking", block.data);
      else if (block.type === "tool_use")
        Object.assign(blocks.add(index, "tool_use"), { id: block.id, name: block.name });
    } else {
      if (event.type === "message_start") first = event.message;
      if (event.type === "message_delta") last = event;
      onDelta({});
    }
  }

  const usage = readUsage(first?.usage, last?.usage);
  return blocks.finish("anthropic-messages", last?.delta.stop_reason, usage && { ...usage, servedModel: first?.model });
}

/** The closing counts are totals, but may leave out what has not changed since the opening ones. */
function readUsage(first: Usage | undefined, last: MessageDeltaUsage | undefined): CallUsage | undefined {
  const usage = makeUsage({
    input: last?.input_tokens ?? first?.input_tokens,
    output: last?.output_tokens ?? first?.output_tokens,
    cacheRead: last?.cache_read_input_tokens ?? first?.cache_read_input_tokens ?? 0,
    cacheWrite: last?.cache_creation_input_tokens ?? first?.cache_creation_input_tokens ?? 0,
  });
  const cacheWrite1h = first?.cache_creation?.ephemeral_1h_input_tokens || undefined;
  return usage.total > 0 ? { ...usage, cacheWrite1h, servedTier: first?.service_tier ?? undefined } : undefined;
}

function toFailure(error: unknown, { baseUrl }: Endpoint): ModelFailure {
  if (error instanceof APIConnectionError) return unreachable(baseUrl, error);
  if (!(error instanceof APIError)) return brokenStream(error);
  return httpFailure({ status: error.status, detail: error.message, headers: error.headers });
}
