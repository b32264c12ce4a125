import type { Message, ModelRequest } from "../../../core/provider/provider.js";
import { loadContent, readArguments, replayOf } from "../messages.js";
import { messagesThinking } from "../profiles/messages-api.js";
import type { Block, InputBlock } from "./claude-blocks.js";
import { maxTokensOf, temperatureOf } from "./params.js";

const DEFAULT_MAX_TOKENS = 8192;
const CLAUDES_TOP_TEMPERATURE = 1;

interface Turn {
  role: "user" | "assistant";
  content: Block[];
}

/** What Anthropic's API and Bedrock's have in common, in Anthropic's shapes. */
export function claudeRequest(request: ModelRequest) {
  const { model } = request;
  const maxTokens = maxTokensOf(request) ?? DEFAULT_MAX_TOKENS;
  const turns = toTurns(request);
  const isClaude = /claude/i.test(model.id);

  const wanted = messagesThinking(model, request.thinking, maxTokens);
  const cannotJoin = wanted.thinking?.type === "enabled" && isInUnsignedToolLoop(turns);
  const fields = cannotJoin ? messagesThinking(model, "off", maxTokens) : wanted;
  const thinks = fields.thinking !== undefined && fields.thinking.type !== "disabled";

  // Claude refuses thinking blocks while its thinking is off. MiniMax thinks anyway, and wants them back.
  if (!thinks && isClaude) {
    for (const turn of turns) turn.content = turn.content.filter((block) => !isThinking(block));
  }
  // The latest turn is marked to write the cache, and the user's turn before it to read what the last call wrote.
  const cachedTurns = [turns.length - 3, turns.length - 1];
  const asked = thinks ? undefined : temperatureOf(request);
  const temperature = asked && isClaude ? Math.min(asked, CLAUDES_TOP_TEMPERATURE) : asked;
  return { turns, cachedTurns, maxTokens, fields, temperature };
}

const isThinking = (block: Block | undefined) => block?.type === "thinking" || block?.type === "redacted_thinking";

/** With a budget, a tool loop must have begun with thinking. One that a fallback or a repair took over did not. */
function isInUnsignedToolLoop(turns: Turn[]): boolean {
  const asked = turns.findLastIndex(({ role, content }) => role === "user" && content[0]?.type !== "tool_result");
  const opening = turns[asked + 1];
  return opening !== undefined && !isThinking(opening.content[0]);
}

/** Tool results are the user's, and roles must alternate. */
function toTurns(request: ModelRequest): Turn[] {
  const turns: Turn[] = [];
  for (const message of request.messages) {
    const role = message.role === "assistant" ? "assistant" : "user";
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...toBlocks(message, request));
    else turns.push({ role, content: toBlocks(message, request) });
  }
  return turns;
}

function toBlocks(message: Message, request: ModelRequest): Block[] {
  if (message.role === "assistant") {
    const calls = message.toolCalls.map(
      ({ id, name, arguments: json }): Block => ({ type: "tool_use", id, name, input: readArguments(json) ?? {} }),
    );
    return replayOf<Block[]>(message, request.model) ?? [...textBlocks(message.text), ...calls];
  }

  const { text, images } = loadContent(message, request);
  const blocks = [
    ...textBlocks(text),
    ...images.map(
      ({ mediaType, data }): InputBlock => ({ type: "image", source: { type: "base64", media_type: mediaType, data } }),
    ),
  ];
  const content = blocks.length > 0 ? blocks : textBlocks("(empty)");
  if (message.role === "user") return content;
  return [{ type: "tool_result", tool_use_id: message.callId, content, is_error: message.failed }];
}

/** A blank text block is refused. */
function textBlocks(text: string): InputBlock[] {
  return text.trim() ? [{ type: "text", text }] : [];
}
