import type { QuotaSource } from "../../../core/provider/quota.js";

// A running bot never asks for a quota, so it does not load the readers.
const reader =
  (name: keyof typeof import("./readers.js")): QuotaSource["read"] =>
  async (context) =>
    (await import("./readers.js"))[name](context);

const claude: QuotaSource = {
  url: "https://api.anthropic.com/api/oauth/usage",
  accepts: (key) => key.startsWith("sk-ant-oat"),
  read: reader("readClaude"),
};

export const QUOTAS = {
  claude,
  claudeCode: { ...claude, keyVariables: ["CLAUDE_CODE_OAUTH_TOKEN"] },
  chatGpt: {
    url: "https://chatgpt.com/backend-api/wham/usage",
    keyVariables: ["CHATGPT_OAUTH_TOKEN"],
    read: reader("readChatGpt"),
  },
  copilot: { url: "https://api.github.com/copilot_internal/user", read: reader("readCopilot") },
  geminiCli: {
    url: "https://cloudcode-pa.googleapis.com/v1internal:retrieveUserQuota",
    keyVariables: ["GEMINI_CLI_OAUTH_TOKEN"],
    read: reader("readGeminiCli"),
  },
  deepSeek: { url: "https://api.deepseek.com/user/balance", read: reader("readDeepSeek") },
  zai: { url: "https://api.z.ai/api/monitor/usage/quota/limit", read: reader("readZai") },
  miniMax: { url: (baseUrl) => new URL("/v1/token_plan/remains", baseUrl).href, read: reader("readMiniMax") },
  clawRouter: { url: (baseUrl) => `${baseUrl.replace(/\/v1$/, "")}/v1/usage`, read: reader("readClawRouter") },
  none: {},
} satisfies Record<string, QuotaSource>;
