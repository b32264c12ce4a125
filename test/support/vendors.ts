import { onTestFinished } from "vitest";
import { configSchema } from "../../src/app/config/schema.js";
import { attempt } from "../../src/models/providers/attempt.js";
import { Models } from "../../src/models/providers/models.js";
import { VENDORS } from "../../src/models/providers/profiles/vendors.js";
import { StrictProvider } from "../../src/testing/strict-provider.js";
import { startBot } from "./bot.js";
import { merge } from "./world.js";

// Bedrock gets static credentials, and the AWS SDK must never look for others.
process.env.AWS_EC2_METADATA_DISABLED = "true";
export const AWS_ENV = { AWS_ACCESS_KEY_ID: "AKIDTEST", AWS_SECRET_ACCESS_KEY: "test-secret", AWS_REGION: "eu-west-1" };

/** One model for each adapter and transport: its name, the model, and its `params`. */
export const ADAPTERS = [
  ["Anthropic", "anthropic/claude-sonnet-4-5", {}],
  ["Bedrock", "amazon-bedrock/us.anthropic.claude-sonnet-4-6-v1:0", {}],
  ["Responses", "openai/gpt-5.2", {}],
  ["Responses over WebSocket", "openai/gpt-5.2", { transport: "websocket" }],
  ["Gemini", "google/gemini-3-flash-preview", {}],
  ["Ollama", "ollama/qwen3-vl", {}],
  ["Chat Completions", "moonshot/kimi-k2.6", {}],
];

/** Settings that send every vendor's requests to one server. */
export function vendorsAt(url) {
  const settings = ({ id, api }) => ({
    baseUrl: api.startsWith("openai") ? `${url}/v1` : url,
    apiKey: id === "amazon-bedrock" ? undefined : `key-for-${id}`,
  });
  return { models: { providers: Object.fromEntries(VENDORS.map((vendor) => [vendor.id, settings(vendor)])) } };
}

export async function startStrict() {
  const strict = await StrictProvider.start();
  onTestFinished(() => strict.close());
  return strict;
}

export function modelFrom(ref, config, env = AWS_ENV) {
  return new Models(configSchema.parse(config), VENDORS, env).require(ref, []);
}

/** One call, with no bot around it. It rejects with the call's failure. */
export async function ask(model, request = {}) {
  const outcome = await attempt({
    model,
    system: "Be brief.",
    messages: [{ role: "user", text: "hi" }],
    tools: [],
    params: {},
    apiKey: model.endpoint.apiKeys[0],
    thinking: model.thinking.defaultLevel,
    signal: new AbortController().signal,
    loadImage: ({ name }) => (name === "gone" ? undefined : btoa(name)),
    onDelta() {},
    ...request,
  });
  if ("error" in outcome) throw outcome.error;
  return outcome.reply;
}

/** A whole bot that has these models, the first as its default, all served by the strict fake. */
export async function startStrictBot(refs, { config = {}, params = {}, ...options } = {}) {
  const strict = await startStrict();
  const models = Object.fromEntries(refs.map((ref) => [ref, { params }]));
  const base = merge(vendorsAt(strict.url), { agents: { defaults: { model: refs[0], models } } });
  const chat = await startBot({ ...options, env: AWS_ENV, config: merge(base, config) });
  return { ...chat, strict, lastBody: () => strict.requests.at(-1).body };
}
