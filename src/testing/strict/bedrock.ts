import { crc32 } from "node:zlib";
import {
  type Block,
  checkCacheMarkers,
  checkImageCount,
  checkMessages,
  type MessagesBody,
  stopReason,
} from "./anthropic.js";
import { type Answer, type Dialect, demand, halves, TOKENS } from "./dialect.js";
import { checkClaudeSchemas, type WithTools } from "./schemas.js";

interface Content {
  text?: string;
  cachePoint?: unknown;
  reasoningContent?: { reasoningText?: { text: string; signature: string } };
  toolUse?: { toolUseId: string };
  toolResult?: { toolUseId: string; status?: string };
}

interface Body extends WithTools {
  messages: { role: string; content: Content[] }[];
  inferenceConfig: { maxTokens: number; temperature?: number };
  additionalModelRequestFields?: Pick<MessagesBody, "thinking" | "output_config">;
}

const USAGE = {
  inputTokens: TOKENS.input,
  outputTokens: TOKENS.text + TOKENS.reasoning,
  cacheReadInputTokens: TOKENS.cacheRead,
  cacheWriteInputTokens: TOKENS.cacheWrite,
  cacheDetails: [{ ttl: "1h", inputTokens: TOKENS.cacheWrite1h }],
};

const isLlamaOrMistral = (model: string) => /meta\.llama|mistral\./.test(model);

export const bedrock: Dialect<Body> = {
  path: /\/model\/(.+)\/converse-stream$/,
  headers: { "content-type": "application/vnd.amazon.eventstream" },

  check(body, model, sign) {
    checkClaudeSchemas(body);
    demand(!body.toolConfig || !isLlamaOrMistral(model), "This model doesn't support tool use in streaming mode.");
    return checkConverse(body, model, sign);
  },

  stream(answer) {
    const { text, reasoning, calls, sign } = answer;
    const delta = (contentBlockIndex: number, delta: object) =>
      frame("contentBlockDelta", { contentBlockIndex, delta });
    const thoughts = reasoning ? [{ text: reasoning }, { signature: sign(reasoning) }] : [];
    return [
      frame("messageStart", { role: "assistant" }),
      ...thoughts.map((reasoningContent) => delta(0, { reasoningContent })),
      ...text.map((text) => delta(1, { text })),
      ...calls.flatMap(({ id, name, input }, i) => [
        frame("contentBlockStart", { contentBlockIndex: 2 + i, start: { toolUse: { toolUseId: id, name } } }),
        ...halves(input).map((piece) => delta(2 + i, { toolUse: { input: piece } })),
      ]),
      frame("messageStop", { stopReason: stopReason(answer, "content_filtered") }),
      frame("metadata", { usage: USAGE, serviceTier: { type: "default" } }),
    ];
  },

  fault: ({ code, message }) => frame(String(code), { message }, "exception"),
};

/** The same API without a stream. The whole answer is one frame. */
export const bedrockAtOnce: Dialect<Body> = {
  path: /\/model\/(.+)\/converse$/,
  headers: { "content-type": "application/json" },
  check: checkConverse,

  stream(answer) {
    const content = [
      ...(answer.text.length > 0 ? [{ text: answer.text.join("") }] : []),
      ...answer.calls.map(({ id, name, input }) => ({ toolUse: { toolUseId: id, name, input } })),
    ];
    const output = { message: { role: "assistant", content } };
    return [JSON.stringify({ output, stopReason: stopReason(answer, "content_filtered"), usage: USAGE })];
  },

  fault: ({ message }) => JSON.stringify({ message }),
};

function checkConverse(body: Body, model: string, sign: Answer["sign"]): boolean {
  const messages = body.messages.map(({ role, content }) => ({ role, content: content.map(toBlock) }));
  const blocks = messages.flatMap(({ content }) => content);
  demand(body.toolConfig || !blocks.some(({ id }) => id), "toolConfig must be defined when using toolUse");
  const hasStatus = body.messages.some(({ content }) => content.some(({ toolResult }) => toolResult?.status));
  demand(!hasStatus || /anthropic\.|amazon\.nova/.test(model), "This model doesn't support the status field.");
  const isMixed = messages.some(
    ({ content }) => content.some(({ text }) => text) && content.some(({ type }) => type.startsWith("tool_")),
  );
  demand(!isMixed || !isLlamaOrMistral(model), "Conversation blocks and tool blocks cannot be in the same turn.");
  checkCacheMarkers(body, "cachePoint");
  checkImageCount(body, '"image":{', 20);
  const { maxTokens: max_tokens, temperature } = body.inferenceConfig;
  return checkMessages({ ...body.additionalModelRequestFields, messages, max_tokens, temperature }, model, sign);
}

function toBlock({ text, reasoningContent, toolUse, toolResult }: Content): Block {
  const thought = reasoningContent?.reasoningText;
  if (thought) return { type: "thinking", thinking: thought.text, signature: thought.signature };
  if (toolUse) return { type: "tool_use", id: toolUse.toolUseId };
  if (toolResult) return { type: "tool_result", tool_use_id: toolResult.toolUseId };
  return { type: text === undefined ? "other" : "text", text };
}

/** A message of AWS's binary event stream: two lengths, a checksum, headers, the payload, and a checksum of it all. */
function frame(type: string, payload: object, kind = "event"): Buffer {
  const fields = { ":message-type": kind, [`:${kind}-type`]: type, ":content-type": "application/json" };
  const headers = Buffer.concat(
    Object.entries(fields).map(([name, value]) =>
      Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]),
    ),
  );
  const bytes = Buffer.concat([Buffer.alloc(12), headers, Buffer.from(JSON.stringify(payload)), Buffer.alloc(4)]);
  bytes.writeUInt32BE(bytes.length, 0);
  bytes.writeUInt32BE(headers.length, 4);
  bytes.writeUInt32BE(crc32(bytes.subarray(0, 8)), 8);
  bytes.writeUInt32BE(crc32(bytes.subarray(0, -4)), bytes.length - 4);
  return bytes;
}
