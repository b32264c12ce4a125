import { untilAborted, withLinkedSignal } from "../../base/abort.js";
import type { Delta, ModelParams, ModelReply, ModelRequest } from "../../core/provider/provider.js";
import { fitMessages } from "./messages.js";
import { fitTools } from "./schemas.js";
import { SilenceWatch } from "./silence.js";

export type AttemptResult = { reply: ModelReply } | { error: unknown; mayBeBilled: boolean };

/** Calls a model once, by its fast route if that is asked for, and gives up on a server that stays silent. */
export function attempt(request: ModelRequest): Promise<AttemptResult> {
  const { model, params, fast } = request;
  const route = fast === undefined ? undefined : model.fastRoute?.[fast ? "on" : "off"];

  return withLinkedSignal([request.signal], async (signal, controller) => {
    signal.throwIfAborted();
    const silence = new SilenceWatch(request, (failure) => controller.abort(failure));
    let hasBegun = false;

    const onDelta = (delta: Delta) => {
      if (signal.aborted) return;
      hasBegun = true;
      request.onDelta(silence.hear(delta));
    };

    try {
      const routed: ModelRequest = {
        ...request,
        model: route?.modelId ? { ...model, id: route.modelId } : model,
        params: { ...params, serviceTier: params.serviceTier ?? route?.serviceTier },
        system: request.system.toWellFormed(),
        messages: fitMessages(request.messages, model),
        tools: fitTools(request.tools, model),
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
      silence.stop();
    }
  });
}

/** An agent's `params` over its model's, key by key. */
export function paramsFor({ model, agent }: Record<"model" | "agent", { params: ModelParams }>): ModelParams {
  return { ...model.params, ...agent.params };
}
