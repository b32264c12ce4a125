import type { Api, CallModel } from "../provider.js";

const LOADERS: Record<Api, () => Promise<{ call: CallModel }>> = {
  "openai-completions": () => import("./chat-completions.js"),
};

/** A vendor's SDK is loaded when it is first needed. */
export function wireFor(api: Api): CallModel {
  let loaded: CallModel | undefined;
  return async (request) => {
    loaded ??= (await LOADERS[api]()).call;
    return loaded(request);
  };
}
