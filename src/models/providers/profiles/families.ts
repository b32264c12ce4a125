import type { ModelFacts } from "../../../core/provider/provider.js";

export const TEXT_AND_IMAGE: ModelFacts["input"] = ["text", "image"];

/** Later facts override earlier ones, `compat` key by key. */
export function mergeFacts(...layers: (ModelFacts | undefined)[]): ModelFacts {
  return Object.assign({}, ...layers, { compat: Object.assign({}, ...layers.map((facts) => facts?.compat)) });
}

/** Describes a model by every row whose pattern its id matches, so rows go from the general to the particular. */
export function families(...rows: [RegExp, ModelFacts][]): (modelId: string) => ModelFacts {
  return (modelId) =>
    mergeFacts(...rows.map(([pattern, facts]) => (pattern.test(modelId.toLowerCase()) ? facts : undefined)));
}

export const ANY = /^/;

export function takes(...supportedReasoningEfforts: string[]): ModelFacts {
  return { compat: { supportedReasoningEfforts } };
}
