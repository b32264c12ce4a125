import { estimateImageTokens } from "../providers/images.js";
import type { Message, Prompt } from "../providers/provider.js";

const MESSAGE_OVERHEAD_TOKENS = 4;

/** About four characters a token for English. Scripts that take more bytes, such as Arabic and CJK, take more tokens. */
export function estimateTokens(text: string): number {
  return Math.ceil(text.length / 4 + (Buffer.byteLength(text) - text.length) * 0.3);
}

export function estimateMessages(messages: readonly Message[]): number {
  return messages.reduce((sum, message) => {
    const calls =
      message.role === "assistant" ? message.toolCalls.map((call) => call.name + call.arguments).join("") : "";
    return sum + estimateTokens(message.text) + estimateTokens(calls) + MESSAGE_OVERHEAD_TOKENS;
  }, estimateImageTokens(messages));
}

export function estimatePrompt(prompt: Prompt) {
  const system = estimateTokens(prompt.system);
  const tools = estimateTokens(JSON.stringify(prompt.tools));
  const history = estimateMessages(prompt.messages);
  return { system, tools, history, total: system + tools + history };
}
