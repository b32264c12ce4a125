import { MINUTE_MS, SECOND_MS } from "../../base/time.js";
import type { Api, Model } from "../../core/provider/provider.js";
import type { ServerFacts } from "./server-facts.js";

const ANSWER_LIMIT_MS = 3 * SECOND_MS;
/** A server may be restarted with another model or window. */
const FRESH_MS = 5 * MINUTE_MS;

const LOCAL_APIS: readonly (Api | undefined)[] = ["openai-completions", "openai-responses", "anthropic-messages"];

/** Whether Ollama, llama.cpp or their like may be what answers. Behind a gateway, nothing shows which it is. */
export function mayBeLocal({ api, endpoint }: Model): boolean {
  return api === "ollama" || (!endpoint.isVendors && LOCAL_APIS.includes(api));
}

export const takesNoTools = ({ ref }: Model) =>
  `${ref} cannot call tools on its server, so it chats without them: it cannot save notes, read files or set reminders. ` +
  "For those, choose a model that has tools, and switch them on in the server.";

const cutsPrompts = ({ ref, provider }: Model) =>
  `${ref} is on Ollama, whose compatible APIs silently cut the start of a long prompt. ` +
  `Set models.providers.${provider}.api to "ollama".`;

/**
 * Makes a model's `askServer`. Callers wait only until the server has answered once, or has been silent for too long. From
 * then on the facts are renewed in the background, so that no message waits for them.
 */
export function serverAsker(model: Model, learn: (facts: ServerFacts) => void): Model["askServer"] {
  const warned = new Set<string>();
  let asking: Promise<void> | undefined;
  let askedAtMs: number | undefined;

  async function ask(warn: (text: string) => void): Promise<void> {
    const { fetchServerFacts } = await import("./server-facts.js");
    const signal = AbortSignal.timeout(ANSWER_LIMIT_MS);
    const facts = await fetchServerFacts(model, signal).catch(() => undefined);
    // A server that is down is asked again by the next caller, and the call to the model reports the outage.
    if (facts || signal.aborted) askedAtMs = performance.now();
    if (!facts) return;

    learn(facts);
    for (const text of [facts.takesTools === false && takesNoTools(model), facts.cutsPrompts && cutsPrompts(model)]) {
      if (!text || warned.has(text)) continue;
      warned.add(text);
      warn(text);
    }
  }

  return async (warn) => {
    if (askedAtMs !== undefined && performance.now() - askedAtMs < FRESH_MS) return;
    asking ??= ask(warn).finally(() => {
      asking = undefined;
    });
    if (askedAtMs === undefined) await asking;
  };
}
