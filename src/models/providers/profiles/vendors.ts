import type { FastRoute, Provider } from "../../../core/provider/provider.js";
import { QUOTAS } from "../quotas/sources.js";
import { describeDeepSeek, describeGlm, describeKimi, describeOpenRouterModel } from "./chat-families.js";
import { families, mergeFacts, TEXT_AND_IMAGE } from "./families.js";
import { describeGpt } from "./gpt.js";

const ANTHROPIC_TIERS: FastRoute = { on: { serviceTier: "auto" }, off: { serviceTier: "standard_only" } };

/**
 * Vendors that need only a key. OpenRouter's price for an open model is that of its cheapest host, so its catalog
 * stands in only for vendors whose models nobody else prices.
 */
export const VENDORS: readonly Provider[] = [
  {
    id: "anthropic",
    api: "anthropic-messages",
    baseUrl: "https://api.anthropic.com",
    keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_OAUTH_TOKEN"],
    priceListing: (id) => ({
      litellm: "anthropic",
      openrouter: `anthropic/${id.replace(/-(\d)-(\d)(-\d{8})?$/, "-$1.$2")}`,
      bundled: "anthropic",
    }),
    quota: QUOTAS.claude,
    fastRoute: ({ baseUrl }) => (new URL(baseUrl).hostname === "api.anthropic.com" ? ANTHROPIC_TIERS : undefined),
  },
  {
    id: "amazon-bedrock",
    api: "bedrock-converse-stream",
    keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
    priceListing: () => ({ litellm: "bedrock", bundled: "aws" }),
    isKeyOptional: true,
    describeModel: families([/amazon\.nova-(lite|pro|premier|2)/, { input: TEXT_AND_IMAGE, contextWindow: 300_000 }]),
  },
  {
    id: "openai",
    api: "openai-responses",
    baseUrl: "https://api.openai.com/v1",
    keyVariables: ["OPENAI_API_KEY"],
    priceListing: (id) => ({ litellm: "openai", openrouter: `openai/${id}`, bundled: "openai" }),
    // These hold too if the operator chooses Chat Completions.
    describeModel: (id) => mergeFacts(describeGpt(id), { compat: { maxTokensField: "max_completion_tokens" } }),
    fastRoute: ({ api }) => (api === "openai-responses" ? { on: { serviceTier: "priority" } } : undefined),
  },
  {
    id: "google",
    api: "google-generative-ai",
    baseUrl: "https://generativelanguage.googleapis.com",
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    priceListing: (id) => ({
      litellm: "gemini",
      openrouter: id.startsWith("gemini") ? `google/${id}` : undefined,
      bundled: "google",
    }),
  },
  {
    id: "deepseek",
    api: "openai-completions",
    baseUrl: "https://api.deepseek.com",
    keyVariables: ["DEEPSEEK_API_KEY"],
    priceListing: () => ({ litellm: "deepseek", bundled: "deepseek" }),
    quota: QUOTAS.deepSeek,
    describeModel: describeDeepSeek,
  },
  {
    id: "openrouter",
    api: "openai-completions",
    baseUrl: "https://openrouter.ai/api/v1",
    keyVariables: ["OPENROUTER_API_KEY"],
    priceListing: (id) => ({ litellm: "openrouter", openrouter: id, bundled: "openrouter" }),
    describeModel: describeOpenRouterModel,
  },
  {
    id: "zai",
    api: "openai-completions",
    baseUrl: "https://api.z.ai/api/paas/v4",
    keyVariables: ["ZAI_API_KEY"],
    priceListing: () => ({ litellm: "zai", bundled: "zai" }),
    quota: QUOTAS.zai,
    describeModel: describeGlm,
  },
  {
    id: "moonshot",
    api: "openai-completions",
    baseUrl: "https://api.moonshot.ai/v1",
    keyVariables: ["MOONSHOT_API_KEY"],
    priceListing: () => ({ litellm: "moonshot", bundled: "moonshotai" }),
    describeModel: describeKimi,
  },
  {
    id: "minimax",
    api: "anthropic-messages",
    baseUrl: "https://api.minimax.io/anthropic",
    keyVariables: ["MINIMAX_API_KEY"],
    priceListing: () => ({ litellm: "minimax", bundled: "minimax" }),
    quota: QUOTAS.miniMax,
    fastRoute: ({ modelId }) =>
      /^minimax-m2\.7$/i.test(modelId) ? { on: { modelId: `${modelId}-highspeed` } } : undefined,
  },
  {
    id: "clawrouter",
    api: "openai-completions",
    baseUrl: "https://clawrouter.openclaw.ai/v1",
    keyVariables: ["CLAWROUTER_API_KEY"],
    quota: QUOTAS.clawRouter,
  },
  {
    id: "xiaomi",
    api: "openai-completions",
    baseUrl: "https://api.xiaomimimo.com/v1",
    keyVariables: ["XIAOMI_API_KEY"],
    quota: QUOTAS.none,
  },
  // These two have no one address for their models, so to chat through them takes a `baseUrl`.
  {
    id: "xiaomi-token-plan",
    api: "openai-completions",
    keyVariables: ["XIAOMI_TOKEN_PLAN_API_KEY"],
    quota: QUOTAS.none,
  },
  { id: "github-copilot", api: "openai-completions", keyVariables: ["COPILOT_GITHUB_TOKEN"], quota: QUOTAS.copilot },
  {
    id: "ollama",
    api: "ollama",
    baseUrl: "http://127.0.0.1:11434",
    keyVariables: ["OLLAMA_API_KEY"],
    isKeyOptional: true,
  },
];
