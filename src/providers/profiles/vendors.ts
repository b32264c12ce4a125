import type { Provider } from "../provider.js";

const api = "openai-completions";

/** Vendors that need only a key. */
export const VENDORS: readonly Provider[] = [
  {
    id: "openai",
    api,
    baseUrl: "https://api.openai.com/v1",
    keyVariables: ["OPENAI_API_KEY"],
    describeModel: (id) => ({
      reasoning: /^(o\d|gpt-([5-9]|\d\d))/.test(id) && !id.includes("-chat"),
      compat: { maxTokensField: "max_completion_tokens", supportedReasoningEfforts: ["low", "medium", "high"] },
    }),
  },
  {
    id: "deepseek",
    api,
    baseUrl: "https://api.deepseek.com",
    keyVariables: ["DEEPSEEK_API_KEY"],
    describeModel: () => ({ reasoning: true, compat: { thinkingFormat: "deepseek" } }),
  },
  {
    id: "openrouter",
    api,
    baseUrl: "https://openrouter.ai/api/v1",
    keyVariables: ["OPENROUTER_API_KEY"],
    describeModel: () => ({ reasoning: true, compat: { thinkingFormat: "openrouter" } }),
  },
  {
    id: "zai",
    api,
    baseUrl: "https://api.z.ai/api/paas/v4",
    keyVariables: ["ZAI_API_KEY"],
    describeModel: () => ({ reasoning: true, compat: { thinkingFormat: "zai" } }),
  },
  {
    id: "moonshot",
    api,
    baseUrl: "https://api.moonshot.ai/v1",
    keyVariables: ["MOONSHOT_API_KEY"],
    describeModel: () => ({ reasoning: true, compat: { thinkingFormat: "moonshot" } }),
  },
  { id: "ollama", api, baseUrl: "http://127.0.0.1:11434/v1" },
];
