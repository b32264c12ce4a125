// What a local server says of a model: its window, and what it can do.

import { z } from "zod";
import { type HttpRequest, readBody, requestWithinServer } from "../../base/http-request.js";
import { readJson } from "../../base/json.js";
import { urlUnder } from "../../base/url.js";
import type { Model, ModelFacts } from "../../core/provider/provider.js";
import { TEXT_AND_IMAGE } from "./profiles/families.js";
import { anthropicHeaders, anthropicRoot, bearerHeaders, ollamaRoot } from "./wire/addresses.js";

export interface ServerFacts extends Pick<ModelFacts, "contextWindow" | "reasoning" | "input" | "takesTools"> {
  /** It drops the start of a prompt that is too long, and this API has no way to forbid that. */
  cutsPrompts?: boolean;
}

const windowSize = z.int().positive().optional().catch(undefined);

const ollamaShow = z.object({
  capabilities: z.array(z.string()).optional(),
  model_info: z.record(z.string(), z.unknown()).optional(),
});

const modelList = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      owned_by: z.string().nullish(),
      /** llama.cpp */
      meta: z.object({ n_ctx: windowSize }).nullish(),
      /** vLLM */
      max_model_len: windowSize,
    }),
  ),
});

const llamaProps = z.object({
  chat_template_caps: z.object({ supports_tools: z.boolean().optional() }).optional(),
  modalities: z.object({ vision: z.boolean() }).optional(),
});

/** Resolves with no facts for a server that has none to give. Rejects if it is too early to tell. */
export function fetchServerFacts(model: Model, signal: AbortSignal): Promise<ServerFacts> {
  return model.api === "ollama" ? askOllama(model, signal) : askCompatible(model, signal);
}

async function askOllama({ id, endpoint }: Model, signal: AbortSignal): Promise<ServerFacts> {
  const request = { headers: bearerHeaders(endpoint, endpoint.apiKeys[0]), json: { model: id }, signal };
  // A 404 means that the model has yet to be pulled.
  const shown = await ask(`${ollamaRoot(endpoint.baseUrl)}/api/show`, request, ollamaShow, [404, 503]);
  const { capabilities, model_info: info = {} } = shown ?? {};
  return {
    contextWindow: windowSize.parse(info[`${info["general.architecture"]}.context_length`]),
    reasoning: capabilities?.includes("thinking"),
    takesTools: capabilities?.includes("tools"),
    input: inputOf(capabilities?.includes("vision")),
  };
}

async function askCompatible({ id, api, endpoint }: Model, signal: AbortSignal): Promise<ServerFacts> {
  const isMessagesApi = api === "anthropic-messages";
  const base = isMessagesApi ? `${anthropicRoot(endpoint.baseUrl)}/v1` : endpoint.baseUrl;
  const request = {
    headers: (isMessagesApi ? anthropicHeaders : bearerHeaders)(endpoint, endpoint.apiKeys[0]),
    signal,
  };
  const { data = [] } = (await ask(urlUnder(base, "/models"), request, modelList)) ?? {};

  // With one model loaded, llama.cpp answers to any name.
  const isOnlyLlama = data.length === 1 && data[0]?.owned_by === "llamacpp";
  const listed = data.find((entry) => isOnlyLlama || entry.id === id || entry.id === `${id}:latest`);
  const contextWindow = listed?.meta?.n_ctx ?? listed?.max_model_len;
  // Ollama gives the namespace of its own library as a model's owner.
  if (!isOnlyLlama) return { contextWindow, cutsPrompts: listed?.owned_by === "library" };

  const props = await ask(urlUnder(base.replace(/\/v1\/?(?=\?|$)/, ""), "/props"), request, llamaProps);
  const takesTools = props?.chat_template_caps?.supports_tools;
  return { contextWindow, takesTools, input: inputOf(props?.modalities?.vision) };
}

function inputOf(seesImages: boolean | undefined): ModelFacts["input"] {
  if (seesImages === undefined) return undefined;
  return seesImages ? TEXT_AND_IMAGE : ["text"];
}

/** llama.cpp answers 503 while it loads its model. */
async function ask<Shape>(url: string, request: HttpRequest, shape: z.ZodType<Shape>, tooEarly = [503]) {
  const response = await requestWithinServer(url, request);
  const { statusCode: status = 0 } = response;
  const body = await readBody(response);
  if (tooEarly.includes(status)) throw new Error(`HTTP ${status}`);
  return status < 300 ? readJson(body, shape) : undefined;
}
