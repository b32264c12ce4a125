import { z } from "zod";
import { choice, count, credential, httpUrl, section, text, type ValuesOf } from "../core/config/values.js";
import { APIS, THINKING_FORMATS } from "../core/provider/provider.js";
import { THINKING_LEVELS } from "../core/provider/thinking.js";

const price = z.number().nonnegative().max(1_000_000);
const rates = z.strictObject({
  input: price,
  output: price,
  cacheRead: price.optional(),
  cacheWrite: price.optional(),
  cacheWrite1h: price.optional(),
});
const tariff = rates.extend({ longContext: z.array(rates.extend({ aboveTokens: count })).optional() });

export const fastMode = choice(["auto", "on", "off"]);

const modelEntry = z.strictObject({
  id: text,
  name: text.optional(),
  reasoning: z.boolean().optional(),
  input: z.array(choice(["text", "image"])).optional(),
  contextWindow: count.optional(),
  maxTokens: count.optional(),
  cost: tariff.extend({ serviceTiers: z.record(z.string(), tariff).optional() }).optional(),
  compat: z
    .strictObject({
      thinkingFormat: choice(THINKING_FORMATS).optional(),
      supportedReasoningEfforts: z
        .array(choice(["none", "minimal", "low", "medium", "high", "xhigh", "max"]))
        .optional(),
      reasoningEffortMap: z.partialRecord(z.enum(THINKING_LEVELS), text).optional(),
      alwaysThinks: z.boolean().optional(),
      supportsTemperature: z.boolean().optional(),
      cacheControlFormat: choice(["anthropic"]).optional(),
      maxTokensField: choice(["max_tokens", "max_completion_tokens"]).optional(),
      supportsUsageInStreaming: z.boolean().optional(),
    })
    .optional(),
});

const provider = section({
  api: choice(APIS).optional(),
  baseUrl: httpUrl.optional(),
  apiKey: credential.optional(),
  headers: z.record(z.string(), credential).optional(),
  region: text.regex(/^[a-z\d-]+$/, { error: 'is not an AWS region, such as "eu-west-1".' }).optional(),
  auth: choice(["api-key", "aws-sdk"]).optional(),
  timeoutSeconds: z.number().positive().max(86_400).optional(),
  quota: z
    .strictObject({
      enabled: z.boolean().optional(),
      url: httpUrl.optional(),
      accountId: credential.optional(),
      timeoutSeconds: z.number().positive().max(600).optional(),
    })
    .optional(),
  models: z.array(modelEntry).default([]),
});

const authProfile = z
  .strictObject({ provider: text, key: credential.optional(), token: credential.optional() })
  .refine(({ key, token }) => key ?? token, { error: "needs a key or a token." });

export const modelParams = z
  .strictObject({
    fastMode: fastMode.optional(),
    fastAutoOnSeconds: z.number().nonnegative().optional(),
    serviceTier: text.optional(),
    service_tier: text.optional(),
    cacheRetention: choice(["none", "short", "long"]).optional(),
    transport: choice(["sse", "websocket"]).optional(),
    // Changes nothing: a model that has the large window always has it.
    context1m: z.boolean().optional(),
    temperature: z.number().min(0).max(2).optional(),
    maxTokens: count.optional(),
  })
  .overwrite(({ service_tier, ...params }) => (service_tier ? { serviceTier: service_tier, ...params } : params));

const program = (command: string) => ({
  command: text.default(command),
  args: z.array(z.string()).default([]),
  env: z.record(z.string(), z.string()).default({}),
});

/** `agents.defaults.cliBackends`: how to start each runtime's program. */
const cliBackends = section({
  "claude-cli": section(program("claude")),
  "google-gemini-cli": section({
    ...program("gemini"),
    output: choice(["stream-json", "json"]).default("stream-json"),
  }),
  codex: section(program("codex")),
});

const agentRuntime = choice(["embedded", "codex"]);

export type CliBackends = z.output<typeof cliBackends>;

/** A runtime that drives an installed program. */
export type ProgramId = keyof CliBackends;

const modelSettings = section({
  alias: text.optional(),
  params: modelParams.optional(),
  agentRuntime: agentRuntime.optional(),
});

const modelsSection = section({
  providers: z.record(z.string(), provider).default({}),
  pricing: section({
    enabled: z.boolean().default(true),
    catalogs: section({
      litellm: httpUrl.default(
        "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json",
      ),
      openrouter: httpUrl.default("https://openrouter.ai/api/v1/models"),
    }),
  }),
});

const authSection = section({ profiles: z.record(z.string(), authProfile).default({}) });

/** The keys of `agents.defaults` that are about models. */
export const modelDefaults = {
  models: z.record(z.string(), modelSettings).default({}),
  cliBackends,
};

export const modelsSections = { models: modelsSection, auth: authSection };

/** The configuration that this layer reads. */
export interface ModelsConfig extends ValuesOf<typeof modelsSections> {
  agents: { defaults: ValuesOf<typeof modelDefaults> };
}
