import { head } from "../../base/text.js";
import type { Message, Model, Prompt } from "../../core/provider/provider.js";
import { estimateImageTokens } from "./images.js";

const MESSAGE_OVERHEAD_TOKENS = 4;
const FULL_SHARE = 0.9;
const DEFAULT_ANSWER_TOKENS = 8192;

/** How large a prompt can be and leave room for an answer. */
export function usableTokens({ contextWindow, maxTokens = DEFAULT_ANSWER_TOKENS }: Model): number {
  return FULL_SHARE * contextWindow - Math.min(maxTokens, contextWindow / 4);
}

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

/** The start of a text, in about this many tokens at most. */
export function takeTokens(text: string, maxTokens: number): string {
  let excerpt = head(text, Math.ceil(maxTokens * 4) + 2);
  while (excerpt.length > 4 && estimateTokens(excerpt) > maxTokens + 1)
    excerpt = head(excerpt, Math.floor(excerpt.length * 0.8));
  return excerpt;
}
