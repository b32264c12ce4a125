import { z } from "zod";
import {
  choice,
  count,
  credential,
  httpUrl,
  optional,
  seconds,
  section,
  text,
  thinkingLevel,
  type ValuesOf,
} from "../core/config/values.js";
import { APIS, THINKING_FORMATS } from "../core/provider/provider.js";
import { THINKING_LEVELS } from "../core/provider/thinking.js";

const price = z.number().nonnegative().max(1_000_000);
const rates = z.strictObject({
  input: price.describe("For uncached input"),
  output: price.describe("For output"),
  cacheRead: optional(price, "For input read from the cache", "the input price"),
  cacheWrite: optional(price, "For input written to the cache", "the input price"),
  cacheWrite1h: optional(price, "For cache entries that are kept an hour", "twice the input price"),
});
const tariff = rates.extend({
  longContext: optional(
    z.array(
      rates.extend({ aboveTokens: count.describe("A prompt over this size puts the whole call at these prices") }),
    ),
    "Prices for long prompts. Each entry takes the five prices above",
  ),
});

export const fastMode = choice(["auto", "on", "off"]);

const modelEntry = z.strictObject({
  id: text.describe("The model's id at the provider"),
  name: optional(text, "Its display name", "the id"),
  reasoning: optional(z.boolean(), "Whether it can think"),
  input: optional(z.array(choice(["text", "image"])), "What it can take in"),
  contextWindow: optional(
    count,
    "Its window, in tokens. A local server's own figure lowers it",
    "the server's, or 128,000; at most 32,768 on Ollama",
  ),
  maxTokens: optional(count, "The limit on one answer"),
  cost: optional(
    tariff.extend({
      serviceTiers: optional(
        z.record(z.string(), tariff),
        "Prices by the tier that served the call. Each takes the five prices and `longContext`",
      ),
    }),
    "Its prices, in US dollars per million tokens",
    "looked up",
  ),
  compat: optional(
    z.strictObject({
      thinkingFormat: optional(choice(THINKING_FORMATS), "How a Chat Completions server takes the thinking level"),
      supportedReasoningEfforts: optional(
        z.array(choice(["none", "minimal", "low", "medium", "high", "xhigh", "max"])),
        "The efforts that it takes",
      ),
      reasoningEffortMap: optional(
        z.partialRecord(z.enum(THINKING_LEVELS), text),
        "The effort to send, by thinking level",
      ),
      alwaysThinks: optional(z.boolean(), "It must not be told to stop thinking"),
      supportsTemperature: optional(z.boolean(), "`false` if it refuses `temperature`"),
      cacheControlFormat: optional(choice(["anthropic"]), "For a gateway that passes Anthropic's cache markers on"),
      maxTokensField: optional(choice(["max_tokens", "max_completion_tokens"]), "What it calls the limit on an answer"),
      supportsUsageInStreaming: optional(z.boolean(), "`false` if it refuses `stream_options`"),
    }),
    "How this server departs from its API",
  ),
});

const provider = section({
  api: optional(choice(APIS), "The protocol that the server speaks", "the vendor's, or `openai-completions`"),
  baseUrl: optional(httpUrl, "Where requests go", "the vendor's"),
  apiKey: optional(credential, "The key that requests carry", "the vendor's usual variable"),
  headers: optional(z.record(z.string(), credential), "More HTTP headers for each request"),
  region: optional(
    text.regex(/^[a-z\d-]+$/, { error: 'is not an AWS region, such as "eu-west-1".' }),
    "Bedrock's region",
    "`AWS_REGION`, or `us-east-1`",
  ),
  auth: optional(choice(["api-key", "aws-sdk"]), "On Bedrock, `aws-sdk` uses the AWS credential chain and no key"),
  timeoutSeconds: optional(
    seconds,
    "How long the server may be silent before a retry",
    "180, or an hour while the model thinks",
  ),
  quota: optional(
    z.strictObject({
      enabled: optional(z.boolean(), "`false` leaves this provider out of quota reports", "`true`"),
      url: optional(httpUrl, "The quota endpoint. The credential is sent there", "the vendor's"),
      accountId: optional(credential, "The ChatGPT account, or Gemini CLI's Cloud project", "the one in the token"),
      timeoutSeconds: optional(z.number().positive().max(600), "How long to wait for the quota", "5"),
    }),
    "How to ask what is left of the plan",
  ),
  models: z.array(modelEntry).default([]).describe("Facts about models, over those that Natter knows"),
});

const authProfile = z
  .strictObject({
    provider: text.describe("The provider that it is for"),
    key: optional(credential, "An API key"),
    token: optional(credential, "A token, in place of a key"),
  })
  .refine(({ key, token }) => key ?? token, { error: "needs a key or a token." });

export const modelParams = z
  .strictObject({
    thinking: optional(
      thinkingLevel,
      "The default for `/think`, unless the agent has a `thinkingDefault`",
      "the model's",
    ),
    fastMode: optional(fastMode, "The default for `/fast`"),
    fastAutoOnSeconds: optional(z.number().nonnegative(), "For how much of a turn `/fast auto` is on", "60"),
    serviceTier: optional(text, "Sent in place of the tier that fast mode would choose"),
    service_tier: optional(text, "Another spelling of `serviceTier`"),
    cacheRetention: optional(
      choice(["none", "short", "long"]),
      "How long the provider keeps the prompt cached",
      "`short`",
    ),
    transport: optional(choice(["sse", "websocket"]), "How the Responses API is reached", "`sse`"),
    context1m: optional(z.boolean(), "Changes nothing: a model that has the large window always has it"),
    temperature: optional(z.number().min(0).max(2), "From 0 to 2. It is left out where the model forbids one"),
    maxTokens: optional(count, "The limit on one answer"),
  })
  .overwrite(({ service_tier, ...params }) => (service_tier ? { serviceTier: service_tier, ...params } : params));

const program = (command: string) => ({
  command: text
    .default(command)
    .meta({ description: "A name on the `PATH`, or a full path", defaultsTo: "`claude`, `gemini` or `codex`" }),
  args: z.array(z.string()).default([]).describe("More arguments"),
  env: z.record(z.string(), z.string()).default({}).describe("More environment variables"),
});

/** `agents.defaults.cliBackends`: how to start each runtime's program. */
const cliBackends = section({
  "claude-cli": section(program("claude")).describe("Claude Code"),
  "google-gemini-cli": section({
    ...program("gemini"),
    output: choice(["stream-json", "json"])
      .default("stream-json")
      .describe("`json` gives one answer, with no preview or bubbles"),
  }).describe("Gemini CLI"),
  codex: section(program("codex")).describe("Codex"),
});

const agentRuntime = choice(["embedded", "codex"]);

export type CliBackends = z.output<typeof cliBackends>;

/** A runtime that drives an installed program. */
export type ProgramId = keyof CliBackends;

const modelSettings = section({
  alias: optional(text, "A short name for the model"),
  params: optional(modelParams, "What its requests carry"),
  agentRuntime: optional(agentRuntime, "`codex` runs an OpenAI model through Codex", "`embedded`"),
});

const modelsSection = section({
  providers: z.record(z.string(), provider).default({}).describe("By provider. A known vendor needs no entry"),
  pricing: section({
    enabled: z.boolean().default(true).describe("`false` contacts no catalog"),
    catalogs: section({
      litellm: httpUrl
        .default("https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json")
        .describe("LiteLLM's list"),
      openrouter: httpUrl.default("https://openrouter.ai/api/v1/models").describe("OpenRouter's list"),
    }).describe("The addresses of the price lists, or of mirrors"),
  }).describe("Where prices come from"),
}).describe("Providers, their models and their prices");

const authSection = section({
  profiles: z
    .record(z.string(), authProfile)
    .default({})
    .describe("By any name. Several for one provider are tried in order"),
}).describe("More credentials for providers");

/** The keys of `agents.defaults` that are about models. */
export const modelDefaults = {
  models: z
    .record(z.string(), modelSettings)
    .default({})
    .describe("Settings by `provider/model`. Each is also offered by `/model`"),
  cliBackends: cliBackends.describe("How installed programs are started as models"),
};

export const modelsSections = { models: modelsSection, auth: authSection };

/** The configuration that this layer reads. */
export interface ModelsConfig extends ValuesOf<typeof modelsSections> {
  agents: { defaults: ValuesOf<typeof modelDefaults> };
}
