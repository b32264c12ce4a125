import { z } from "zod";
import { APIS, THINKING_FORMATS } from "../../providers/provider.js";
import { choice, count, credential, httpUrl, section, text } from "../values.js";

const price = z.number().nonnegative();

export const fastMode = choice(["auto", "on", "off"]);

const modelEntry = z.strictObject({
  id: text,
  name: text.optional(),
  reasoning: z.boolean().optional(),
  input: z.array(choice(["text", "image"])).optional(),
  contextWindow: count.optional(),
  maxTokens: count.optional(),
  cost: z
    .strictObject({ input: price, output: price, cacheRead: price.optional(), cacheWrite: price.optional() })
    .optional(),
  compat: z
    .strictObject({
      thinkingFormat: choice(THINKING_FORMATS).optional(),
      supportedReasoningEfforts: z
        .array(choice(["none", "minimal", "low", "medium", "high", "xhigh", "max"]))
        .optional(),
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
  // Node's own HTTP client gives up after 300 s of silence.
  timeoutSeconds: z.number().positive().max(300).optional(),
  models: z.array(modelEntry).default([]),
});

const authProfile = z
  .strictObject({ provider: text, key: credential.optional(), token: credential.optional() })
  .refine(({ key, token }) => key ?? token, { error: "needs a key or a token." });

export const modelParams = z.strictObject({
  fastMode: fastMode.optional(),
  fastAutoOnSeconds: z.number().nonnegative().optional(),
  serviceTier: text.optional(),
  cacheRetention: choice(["none", "short", "long"]).optional(),
  temperature: z.number().min(0).max(2).optional(),
  maxTokens: count.optional(),
});

/** An entry of `agents.defaults.models`. */
export const modelSettings = section({ alias: text.optional(), params: modelParams.optional() });

export const modelsSection = section({
  providers: z.record(z.string(), provider).default({}),
  pricing: section({ enabled: z.boolean().default(true) }),
});

export const authSection = section({ profiles: z.record(z.string(), authProfile).default({}) });
