import type { FastRoute, Provider } from "../provider.js";
import { describeDeepSeek, describeGlm, describeKimi, describeOpenRouterModel } from "./chat-families.js";
import { families, mergeFacts, TEXT_AND_IMAGE } from "./families.js";
import { describeGpt } from "./gpt.js";

const ANTHROPIC_TIERS: FastRoute = { on: { serviceTier: "auto" }, off: { serviceTier: "standard_only" } };

/** Vendors that need only a key. */
export const VENDORS: readonly Provider[] = [
  {
    id: "anthropic",
    api: "anthropic-messages",
    baseUrl: "https://api.anthropic.com",
    keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_OAUTH_TOKEN"],
    fastRoute: ({ baseUrl }) => (new URL(baseUrl).hostname === "api.anthropic.com" ? ANTHROPIC_TIERS : undefined),
  },
  {
    id: "amazon-bedrock",
    api: "bedrock-converse-stream",
    keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
    isKeyOptional: true,
    describeModel: families([/amazon\.nova-(lite|pro|premier|2)/, { input: TEXT_AND_IMAGE, contextWindow: 300_000 }]),
  },
  {
    id: "openai",
    api: "openai-responses",
    baseUrl: "https://api.openai.com/v1",
    keyVariables: ["OPENAI_API_KEY"],
    // These hold too if the operator chooses Chat Completions.
    describeModel: (id) => mergeFacts(describeGpt(id), { compat: { maxTokensField: "max_completion_tokens" } }),
    fastRoute: ({ api }) => (api === "openai-responses" ? { on: { serviceTier: "priority" } } : undefined),
  },
  {
    id: "google",
    api: "google-generative-ai",
    baseUrl: "https://generativelanguage.googleapis.com",
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
  },
  {
    id: "deepseek",
    api: "openai-completions",
    baseUrl: "https://api.deepseek.com",
    keyVariables: ["DEEPSEEK_API_KEY"],
    describeModel: describeDeepSeek,
  },
  {
    id: "openrouter",
    api: "openai-completions",
    baseUrl: "https://openrouter.ai/api/v1",
    keyVariables: ["OPENROUTER_API_KEY"],
    describeModel: describeOpenRouterModel,
  },
  {
    id: "zai",
    api: "openai-completions",
    baseUrl: "https://api.z.ai/api/paas/v4",
    keyVariables: ["ZAI_API_KEY"],
    describeModel: describeGlm,
  },
  {
    id: "moonshot",
    api: "openai-completions",
    baseUrl: "https://api.moonshot.ai/v1",
    keyVariables: ["MOONSHOT_API_KEY"],
    describeModel: describeKimi,
  },
  {
    id: "minimax",
    api: "anthropic-messages",
    baseUrl: "https://api.minimax.io/anthropic",
    keyVariables: ["MINIMAX_API_KEY"],
    fastRoute: ({ modelId }) =>
      /^minimax-m2\.7$/i.test(modelId) ? { on: { modelId: `${modelId}-highspeed` } } : undefined,
  },
  {
    id: "ollama",
    api: "ollama",
    baseUrl: "http://127.0.0.1:11434",
    keyVariables: ["OLLAMA_API_KEY"],
    isKeyOptional: true,
  },
];
