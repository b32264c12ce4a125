import type { Api, Provider, ThinkingContext } from "../../../core/provider/provider.js";
import type { ThinkingProfile } from "../../../core/provider/thinking.js";
import { describeClaude } from "./claude.js";
import { compatibleProfile } from "./compatible.js";
import { describeGemini, geminiProfile } from "./gemini.js";
import { describeGpt, gptProfile } from "./gpt.js";
import { describeMessagesModel, messagesProfile } from "./messages-api.js";
import { describeOllamaModel, ollamaProfile } from "./ollama.js";

interface ApiProfile extends Pick<Provider, "describeModel"> {
  resolveThinkingProfile(context: ThinkingContext): ThinkingProfile;
}

/** What holds for whoever serves an API, so that a proxy's models need no more description than the vendor's. */
export const API_PROFILES: Record<Api, ApiProfile> = {
  "openai-completions": { resolveThinkingProfile: compatibleProfile },
  "openai-responses": { describeModel: describeGpt, resolveThinkingProfile: gptProfile },
  "anthropic-messages": { describeModel: describeMessagesModel, resolveThinkingProfile: messagesProfile },
  "bedrock-converse-stream": { describeModel: describeClaude, resolveThinkingProfile: messagesProfile },
  "google-generative-ai": { describeModel: describeGemini, resolveThinkingProfile: geminiProfile },
  ollama: { describeModel: describeOllamaModel, resolveThinkingProfile: ollamaProfile },
};
