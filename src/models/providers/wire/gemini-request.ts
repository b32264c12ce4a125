import { type Content, type GenerateContentParameters, type Part, ServiceTier, ThinkingLevel } from "@google/genai/web";
import type { AssistantMessage, Model, ModelRequest } from "../../../core/provider/provider.js";
import { loadContent, readArguments, replayOf, withToolImagesAsUser } from "../messages.js";
import { geminiThinking, isBeforeGemini3 } from "../profiles/gemini.js";
import { maxTokensOf, temperatureOf } from "./params.js";

/** Google's own stand-in for the signature of a call that Gemini did not make. */
const UNSIGNED = "skip_thought_signature_validator";

export function geminiRequest(request: ModelRequest): GenerateContentParameters {
  const { model, params, system, tools, thinking, signal } = request;
  const amount = geminiThinking(model, thinking);
  const functionDeclarations = tools.map(({ parameters, ...tool }) => ({ ...tool, parametersJsonSchema: parameters }));

  return {
    model: model.id,
    contents: toContents(request),
    config: {
      abortSignal: signal,
      // Otherwise the SDK asks again by itself, each time at the cost of the whole prompt, and past any budget.
      automaticContinuation: false,
      systemInstruction: system || undefined,
      tools: tools.length > 0 ? [{ functionDeclarations }] : undefined,
      maxOutputTokens: maxTokensOf(request),
      temperature: temperatureOf(request),
      serviceTier: Object.values(ServiceTier).find((tier) => tier === params.serviceTier),
      thinkingConfig: amount && {
        includeThoughts: thinking === "off" ? undefined : true,
        thinkingBudget: amount.budget,
        thinkingLevel: Object.values(ThinkingLevel).find((level) => level === amount.level?.toUpperCase()),
      },
    },
  };
}

function toContents(request: ModelRequest): Content[] {
  const contents: { role: string; parts: Part[] }[] = [];
  let calls: Part[] = [];

  for (const message of withToolImagesAsUser(request.messages)) {
    if (message.role === "assistant") {
      const parts = replayOf<Part[]>(message, request.model) ?? unsignedParts(message, request.model);
      calls = parts.filter((part) => part.functionCall);
      contents.push({ role: "model", parts });
    } else if (message.role === "user") {
      const { text, images } = loadContent(message, request);
      const inline = images.map(({ mediaType, data }) => ({ inlineData: { mimeType: mediaType, data } }));
      contents.push({ role: "user", parts: [{ text }, ...inline] });
    } else {
      // The results of one reply's calls go together, each with its call's id if Gemini gave that one.
      const response = { [message.failed ? "error" : "output"]: message.text };
      const part = { functionResponse: { id: calls.shift()?.functionCall?.id, name: message.name, response } };
      const last = contents.at(-1);
      if (last?.role === "user") last.parts.push(part);
      else contents.push({ role: "user", parts: [part] });
    }
  }
  return contents;
}

function unsignedParts({ text, toolCalls }: AssistantMessage, model: Model): Part[] {
  const calls = toolCalls.map(({ id, name, arguments: json }, i) => ({
    functionCall: { id, name, args: readArguments(json) },
    thoughtSignature: i === 0 && !isBeforeGemini3(model.id) ? UNSIGNED : undefined,
  }));
  return text ? [{ text }, ...calls] : calls;
}
