import { untilAborted, withLinkedSignal } from "../runtime/abort.js";
import { SECOND_MS } from "../runtime/time.js";
import { ModelFailure } from "./failure.js";
import { fitMessages } from "./messages.js";
import type { Delta, Model, ModelReply, ModelRequest } from "./provider.js";

export type Outcome = { reply: ModelReply } | { error: unknown; mayBeBilled: boolean };

/** Calls a model once, by its fast route if that is asked for, and gives up on a server that stays silent. */
export function attempt(request: ModelRequest): Promise<Outcome> {
  const { model, params, fast, thinking } = request;
  const { silenceLimitMs, thinkingLimitMs } = model.endpoint;
  const route = fast === undefined ? undefined : model.fastRoute?.[fast ? "on" : "off"];
  const mayThinkUnseen = thinking !== "off" && !showsItsThinking(model);

  return withLinkedSignal([request.signal], async (signal, controller) => {
    signal.throwIfAborted();
    let hasBegun = false;
    let mayBeThinking = false;
    let silentMs = 0;

    const timer = setTimeout(() => {
      silentMs += silenceLimitMs;
      if (mayBeThinking && silentMs < thinkingLimitMs) timer.refresh();
      else controller.abort(new ModelFailure("cut_off", `nothing arrived for ${silentMs / SECOND_MS} s`));
    }, silenceLimitMs);

    const onDelta = ({ text, reasoning, isThinking: isSaidToThink }: Delta) => {
      if (signal.aborted) return;
      hasBegun = true;
      // Cutting a call wrongly costs more than a needless notice, so the limit takes less convincing.
      const isThinking = !text && Boolean(reasoning || isSaidToThink || mayThinkUnseen);
      mayBeThinking = isThinking || (!text && thinking !== "off");
      silentMs = 0;
      timer.refresh();
      request.onDelta({ text, reasoning, isThinking });
    };

    try {
      const routed: ModelRequest = {
        ...request,
        model: route?.modelId ? { ...model, id: route.modelId } : model,
        params: { ...params, serviceTier: params.serviceTier ?? route?.serviceTier },
        messages: fitMessages(request.messages, model),
        signal,
        onDelta,
      };
      const reply = await untilAborted(signal, model.call(routed));
      const usage = reply.usage && {
        ...reply.usage,
        servedModel: route?.modelId ?? reply.usage.servedModel ?? model.id,
      };
      return { reply: { ...reply, usage } };
    } catch (error) {
      return { error, mayBeBilled: hasBegun || signal.aborted };
    } finally {
      clearTimeout(timer);
    }
  });
}

/** Whether thinking always shows in the stream, so that a silence with no sign of it is not thinking. */
function showsItsThinking({ api, compat }: Model): boolean {
  if (api === "openai-completions") return !["openai", "openrouter"].includes(compat?.thinkingFormat ?? "openai");
  return api === "anthropic-messages" || api === "openai-responses" || api === "ollama";
}
