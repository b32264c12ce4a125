import type { Api, Model } from "../../core/provider/provider.js";
import { effortFor } from "./profiles/compatible.js";
import { geminiThinking } from "./profiles/gemini.js";
import { gptEffort } from "./profiles/gpt.js";
import { messagesThinking } from "./profiles/messages-api.js";
import { ollamaThink } from "./profiles/ollama.js";
import { codexEffort } from "./runtimes/profiles.js";

/** Each reads what its API is sent for `off`. */
const SENT_FOR_OFF: Record<Api, (model: Model) => string | undefined> = {
  "openai-completions": ({ compat = {} }) =>
    ["openai", "openrouter", "zai"].includes(compat.thinkingFormat ?? "openai") ? effortFor("off", compat) : undefined,
  "openai-responses": (model) => gptEffort(model, "off") ?? "default",
  "anthropic-messages": claudeEffort,
  "bedrock-converse-stream": claudeEffort,
  "google-generative-ai"(model) {
    const { budget, level } = geminiThinking(model, "off") ?? {};
    return budget ? "minimal" : level;
  },
  ollama: (model) => ollamaThink(model, "off") || undefined,
};

function claudeEffort(model: Model): string | undefined {
  const { thinking, output_config } = messagesThinking(model, "off", 0);
  return thinking?.type === "between_tools" ? "minimal" : output_config?.effort;
}

/** The effort at which a model thinks even at the level `off`, if it does. `default` stands for the model's own choice. */
export function effortWhenOff(model: Model, runtime: string): string | undefined {
  if (!model.reasoning) return undefined;
  const effort = runtime === "codex" ? codexEffort(model.id, "off") : model.api && SENT_FOR_OFF[model.api](model);
  return effort === "none" ? undefined : effort;
}
