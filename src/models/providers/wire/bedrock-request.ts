import {
  type ContentBlock,
  type ConverseStreamRequest,
  type Message,
  ServiceTierType,
  type Tool,
} from "@aws-sdk/client-bedrock-runtime";
import type { ModelRequest } from "../../../core/provider/provider.js";
import { NO_ANSWER, readArguments } from "../messages.js";
import type { Block, InputBlock } from "./claude-blocks.js";
import { claudeRequest } from "./claude-request.js";
import { cacheMarkerOf, maxTokensOf } from "./params.js";

/** Bedrock refuses a history with tool calls in it unless some tool is on offer. */
const NO_TOOL = { name: "none", description: "Never call this.", parameters: { type: "object", properties: {} } };
/** Other models do not support the field, and have the result's words to go by. */
const TAKES_RESULT_STATUS = /claude|nova/;
/** These refuse a turn that has both text and tool blocks. */
const KEEPS_TOOLS_APART = /meta\.llama|mistral\./;
const BETWEEN_TURNS: Message = { role: "assistant", content: [{ text: NO_ANSWER }] };

export function converseRequest(request: ModelRequest): ConverseStreamRequest {
  const { model, params, system, messages } = request;
  const { turns, cachedTurns, maxTokens, fields, temperature } = claudeRequest(request);
  const cachePoints = cachePointsFor(request);
  const tools = request.tools.length === 0 && messages.some(({ role }) => role === "tool") ? [NO_TOOL] : request.tools;
  const tier = Object.values(ServiceTierType).find((type) => type === params.serviceTier);
  const converted = turns.map(({ role, content }, i) => ({
    role,
    content: [...content.map((block) => toContent(block, model.id)), ...(cachedTurns.includes(i) ? cachePoints : [])],
  }));

  return {
    modelId: model.id,
    system: system ? [{ text: system }, ...cachePoints] : undefined,
    messages: KEEPS_TOOLS_APART.test(model.id) ? converted.flatMap(withToolsApart) : converted,
    toolConfig: tools.length > 0 ? { tools: tools.map(toTool) } : undefined,
    // Each model has a limit of its own, so none is made up for it unless a budget must stay below one.
    inferenceConfig: { maxTokens: fields.thinking ? maxTokens : maxTokensOf(request), temperature },
    additionalModelRequestFields: fields.thinking && fields,
    serviceTier: tier && { type: tier },
  };
}

/** A remark beside a call is left out. A message that follows results, as after a failed turn, gets its own turn. */
function withToolsApart({ role, content = [] }: Message): Message[] {
  const ofTools = content.filter(({ toolUse, toolResult }) => toolUse ?? toolResult);
  const others = content.filter((block) => !ofTools.includes(block));
  if (ofTools.length === 0 || others.length === 0) return [{ role, content }];
  return [{ role, content: ofTools }, ...(role === "user" ? [BETWEEN_TURNS, { role, content: others }] : [])];
}

function cachePointsFor(request: ModelRequest) {
  const marker = cacheMarkerOf(request);
  return marker ? [{ cachePoint: { type: "default", ttl: marker.ttl } } as const] : [];
}

function toTool({ name, description, parameters }: ModelRequest["tools"][number]): Tool {
  return { toolSpec: { name, description, inputSchema: { json: readArguments(JSON.stringify(parameters)) ?? {} } } };
}

function toContent(block: Block, modelId: string): ContentBlock {
  switch (block.type) {
    case "thinking":
      return { reasoningContent: { reasoningText: { text: block.thinking, signature: block.signature } } };
    case "redacted_thinking":
      return { reasoningContent: { redactedContent: Buffer.from(block.data, "latin1") } };
    case "tool_use":
      return { toolUse: { toolUseId: block.id, name: block.name, input: block.input } };
    case "tool_result": {
      const status = block.is_error && TAKES_RESULT_STATUS.test(modelId) ? "error" : undefined;
      return { toolResult: { toolUseId: block.tool_use_id, content: block.content.map(toInput), status } };
    }
    default:
      return toInput(block);
  }
}

function toInput(block: InputBlock) {
  if (block.type === "text") return { text: block.text };
  const { media_type, data } = block.source;
  return {
    image: { format: media_type === "image/png" ? "png" : "jpeg", source: { bytes: Buffer.from(data, "base64") } },
  } as const;
}
