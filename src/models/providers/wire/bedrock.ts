import {
  BedrockRuntimeClient,
  BedrockRuntimeServiceException,
  ConverseCommand,
  type ConverseResponse,
  ConverseStreamCommand,
  type ConverseStreamMetadataEvent,
  type ConverseStreamOutput,
} from "@aws-sdk/client-bedrock-runtime";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import { z } from "zod";
import { brokenStream, httpFailure, ModelFailure, unreachable } from "../../../core/provider/failure.js";
import type { CallModel, Endpoint, ModelReply, ModelRequest } from "../../../core/provider/provider.js";
import { type CallUsage, makeUsage } from "../../../core/provider/usage.js";
import { converseRequest } from "./bedrock-request.js";
import { BlockReader } from "./claude-blocks.js";
import { oncePerKey } from "./transport.js";

/** Errors whose HTTP status does not match their kind. */
const STATUSES: Record<string, number> = { ServiceQuotaExceededException: 429, ModelErrorException: 502 };

/** On the service's own errors, and also on those of a proxy's page or of a role that could not be assumed. */
const answered = z.object({
  $response: z.object({ statusCode: z.number().min(300), headers: z.record(z.string(), z.string()) }),
});

/**
 * The ids of the models that have refused tools in a stream, as Llama and older Mistral do. They are called without
 * streaming.
 */
const unstreamedFor = oncePerKey(() => new Set<string>());

const clientFor = oncePerKey(({ baseUrl, headers, aws }, apiKey) => {
  // On Node 20 the SDK would print a paragraph about its future releases into the log.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const client = new BedrockRuntimeClient({
    ...aws,
    ...(apiKey && { token: { token: apiKey } }),
    authSchemePreference: [apiKey ? "httpBearerAuth" : "sigv4"],
    endpoint: baseUrl,
    useFipsEndpoint: false,
    useDualstackEndpoint: false,
    defaultsMode: "legacy",
    maxAttempts: 1,
    // The default opens a new HTTP/2 connection for every call. This keeps them, and queues no call behind others.
    requestHandler: new NodeHttpHandler({ httpAgent: { maxSockets: Infinity }, httpsAgent: { maxSockets: Infinity } }),
  });
  client.middlewareStack.add(
    (next) => (args) => {
      Object.assign(Reflect.get(Object(args.request), "headers"), headers);
      return next(args);
    },
    { step: "build" },
  );
  return client;
});

export const call: CallModel = async (request) => {
  const { model, signal, onDelta } = request;
  const input = converseRequest(request);
  const unstreamed = unstreamedFor(request);
  const isStreamed = !input.toolConfig || !unstreamed.has(model.id);
  const options = { abortSignal: signal };
  let hasBegun = false;

  try {
    const client = clientFor(request);
    const events = isStreamed
      ? (await client.send(new ConverseStreamCommand(input), options)).stream
      : asEvents(await client.send(new ConverseCommand(input), options));
    hasBegun = true;
    onDelta({});
    return await readReply(events ?? [], onDelta);
  } catch (error) {
    const failure = toFailure(error, hasBegun, model.endpoint);
    if (!isStreamed || !input.toolConfig || !/tool use in streaming mode/.test(failure.message)) throw failure;
    unstreamed.add(model.id);
    return call(request);
  }
};

function* asEvents({
  output,
  stopReason,
  usage,
  metrics,
  serviceTier,
}: ConverseResponse): Generator<ConverseStreamOutput> {
  for (const [contentBlockIndex, { text, toolUse }] of (output?.message?.content ?? []).entries()) {
    if (text) yield { contentBlockDelta: { contentBlockIndex, delta: { text } } };
    if (!toolUse) continue;
    yield { contentBlockStart: { contentBlockIndex, start: { toolUse } } };
    yield { contentBlockDelta: { contentBlockIndex, delta: { toolUse: { input: JSON.stringify(toolUse.input) } } } };
  }
  yield { messageStop: { stopReason } };
  yield { metadata: { usage, metrics, serviceTier } };
}

async function readReply(
  events: AsyncIterable<ConverseStreamOutput> | Iterable<ConverseStreamOutput>,
  onDelta: ModelRequest["onDelta"],
): Promise<ModelReply> {
  const blocks = new BlockReader(onDelta);
  let stopReason: string | undefined;
  let usage: CallUsage | undefined;

  for await (const { contentBlockDelta, contentBlockStart, messageStop, metadata } of events) {
    const { text, toolUse, reasoningContent: thought } = contentBlockDelta?.delta ?? {};
    const index = (contentBlockDelta ?? contentBlockStart)?.contentBlockIndex ?? 0;
    const started = contentBlockStart?.start?.toolUse;

    if (text !== undefined) blocks.add(index, "text", text);
    else if (toolUse) blocks.add(index, "tool_use", toolUse.input);
    else if (started) Object.assign(blocks.add(index, "tool_use"), { id: started.toolUseId, name: started.name });
    // One character to a byte, so that pieces can be joined.
    else if (thought?.redactedContent)
      blocks.add(index, "redacted_thinking", Buffer.from(thought.redactedContent).toString("latin1"));
    else if (thought?.signature) blocks.sign(index, thought.signature);
    else if (thought) blocks.add(index, "thinking", thought.text);
    else onDelta({});

    stopReason ??= messageStop?.stopReason;
    usage ??= metadata && readUsage(metadata);
  }
  return blocks.finish("bedrock-converse-stream", stopReason, usage);
}

function readUsage({ usage: wire, serviceTier }: ConverseStreamMetadataEvent): CallUsage | undefined {
  const usage = makeUsage({
    input: wire?.inputTokens,
    output: wire?.outputTokens,
    cacheRead: wire?.cacheReadInputTokens,
    cacheWrite: wire?.cacheWriteInputTokens,
  });
  const cacheWrite1h = wire?.cacheDetails?.find(({ ttl }) => ttl === "1h")?.inputTokens;
  return usage.total > 0 ? { ...usage, cacheWrite1h, servedTier: serviceTier?.type } : undefined;
}

function toFailure(error: unknown, hasBegun: boolean, { baseUrl }: Endpoint): ModelFailure {
  if (!(error instanceof Error)) return brokenStream(error);
  if (error.name === "CredentialsProviderError") {
    return new ModelFailure("bad_credentials", `no AWS credentials (${error.message})`, { cause: error });
  }

  const response = answered.safeParse(error).data?.$response;
  if (response || error instanceof BedrockRuntimeServiceException) {
    return httpFailure({
      status: STATUSES[error.name] ?? response?.statusCode,
      detail: `${error.name}: ${error.message}`,
      headers: new Headers(response?.headers),
    });
  }
  return hasBegun ? brokenStream(error) : unreachable(baseUrl, error);
}
