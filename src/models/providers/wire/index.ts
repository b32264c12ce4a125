import type { Api, CallModel } from "../../../core/provider/provider.js";

const LOADERS: Record<Api, () => Promise<{ call: CallModel }>> = {
  "openai-completions": () => import("./chat-completions.js"),
  "openai-responses": () => import("./responses.js"),
  "anthropic-messages": () => import("./anthropic.js"),
  "bedrock-converse-stream": () => import("./bedrock.js"),
  "google-generative-ai": () => import("./gemini.js"),
  ollama: () => import("./ollama.js"),
};

/** A vendor's SDK is loaded when it is first needed. */
export function wireFor(api: Api): CallModel {
  let loaded: CallModel | undefined;
  return async (request) => {
    loaded ??= (await LOADERS[api]()).call;
    return loaded(request);
  };
}
