import { fast, think } from "../directives/builtin.js";
import type { Settings } from "../directives/settings.js";
import type { Logger } from "../logging/logger.js";
import { ModelFailure } from "../providers/failure.js";
import type { Model, ModelReply, ModelRequest, Prompt } from "../providers/provider.js";
import { untilAborted, withTimeLimit } from "../runtime/abort.js";
import { backoffMs, MINUTE_MS, pause, SECOND_MS } from "../runtime/time.js";

const MAX_ATTEMPTS = 4;
const BACKOFF = { firstMs: 500, maxMs: 8 * SECOND_MS };
const MAX_RETRY_AFTER_MS = MINUTE_MS;
const PATIENCE_MS = 6 * SECOND_MS;
const DEFAULT_FAST_AUTO_S = 60;

export interface ModelCall {
  /** The same choices resolved for each model to try, in order. */
  candidates: readonly Settings[];
  prompt(model: Model): Prompt;
  turnStartedAtMs: number;
  signal: AbortSignal;
  log: Logger;
  loadImage: ModelRequest["loadImage"];
  /** Called as each attempt starts. It returns the listener for that attempt's deltas. */
  watch?(model: Model): ModelRequest["onDelta"];
  /** An attempt ended with no reply, but far enough in that it may be billed. */
  onCutShort(model: Model): void;
  /** The person has been waiting a while, and another attempt is about to follow. */
  onSlow(): Promise<void>;
  /** A model has failed for good, and the next is about to be tried. */
  onFallback(next: Settings): Promise<void>;
}

export type Retry = { kind: "wait"; delayMs: number } | { kind: "next_key" } | { kind: "next_model" };

export function decideRetry(
  failure: ModelFailure,
  { attempts, hasAnotherKey }: { attempts: number; hasAnotherKey: boolean },
): Retry {
  const isAboutKey = ["bad_credentials", "no_credit", "rate_limited"].includes(failure.kind);
  if (isAboutKey && hasAnotherKey) return { kind: "next_key" };

  const delayMs = failure.retryAfterMs ?? backoffMs(attempts, BACKOFF);
  const isWorthWaiting = failure.retryable && attempts < MAX_ATTEMPTS && delayMs <= MAX_RETRY_AFTER_MS;
  return isWorthWaiting ? { kind: "wait", delayMs } : { kind: "next_model" };
}

/** Gets one reply, through retries, other keys and fallback models. Rejects with the first model's failure. */
export async function callModel(call: ModelCall): Promise<ModelReply> {
  const startedAtMs = Date.now();
  const failures: ModelFailure[] = [];

  for (const settings of call.candidates) {
    if (failures.length > 0) await call.onFallback(settings);
    try {
      return await callWithRetries(call, settings, startedAtMs);
    } catch (error) {
      if (!(error instanceof ModelFailure)) throw error;
      call.log.warn({ code: error.code }, `${settings.scope.model.ref} failed: ${error.message}`);
      // A history that is too long needs compacting, not another model.
      if (error.kind === "context_overflow") throw error;
      failures.push(error);
    }
  }
  throw failures[0];
}

async function callWithRetries(call: ModelCall, settings: Settings, startedAtMs: number): Promise<ModelReply> {
  const keys = [...settings.scope.model.endpoint.apiKeys];

  for (let attempts = 1; ; attempts += 1) {
    try {
      return await attempt(call, settings, keys[0]);
    } catch (error) {
      if (!(error instanceof ModelFailure)) throw error;
      const retry = decideRetry(error, { attempts, hasAnotherKey: keys.length > 1 });
      if (retry.kind === "next_model") throw error;

      if (retry.kind === "next_key") {
        keys.shift();
        attempts = 0;
        continue;
      }
      if (Date.now() + retry.delayMs - startedAtMs > PATIENCE_MS) await call.onSlow();
      await pause(retry.delayMs, call.signal);
    }
  }
}

function attempt(call: ModelCall, settings: Settings, apiKey: string | undefined): Promise<ModelReply> {
  const { model, agent } = settings.scope;
  const params = { ...model.params, ...agent.params };
  const limitMs = model.endpoint.silenceLimitMs;
  const reason = () => new ModelFailure("cut_off", `nothing arrived for ${limitMs / SECOND_MS} s`);

  const mode = settings.chosen(fast);
  const isEarly = Date.now() - call.turnStartedAtMs < (params.fastAutoOnSeconds ?? DEFAULT_FAST_AUTO_S) * SECOND_MS;

  return withTimeLimit({ limitMs, parent: call.signal, reason }, async (signal, extend) => {
    const listener = call.watch?.(model);
    let hasBegun = false;
    const request: ModelRequest = {
      ...call.prompt(model),
      model,
      params,
      apiKey,
      loadImage: call.loadImage,
      signal,
      thinking: settings.get(think),
      fast: mode && (mode === "auto" ? isEarly : mode === "on"),
      onDelta(delta) {
        if (signal.aborted) return;
        hasBegun = true;
        extend();
        listener?.(delta);
      },
    };

    try {
      return await untilAborted(signal, model.call(request));
    } catch (error) {
      if (hasBegun || signal.aborted) call.onCutShort(model);
      throw error;
    }
  });
}
