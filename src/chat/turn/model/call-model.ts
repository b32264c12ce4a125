import type { Logger } from "../../../base/logging/logger.js";
import { pause, SECOND_MS } from "../../../base/time.js";
import { ModelFailure } from "../../../core/provider/failure.js";
import type { Model, ModelReply, ModelRequest, Prompt } from "../../../core/provider/provider.js";
import type { AttemptResult } from "../../../models/providers/attempt.js";
import { paramsFor } from "../../../models/providers/attempt.js";
import { isEmpty } from "../../../models/providers/silence.js";
import { fast, think } from "../../directives/builtin.js";
import type { Settings } from "../../directives/settings.js";
import type { KeyPauses } from "../../key-pauses.js";
import { type FailedRequest, isRefusedKey, isShortOutage, Keys } from "./keys.js";
import { leaveOutRefusedTools, toolsFor } from "./refused-tools.js";
import { SlowReplyNotice } from "./slow-reply-notice.js";

const DEFAULT_FAST_AUTO_S = 60;

type Outcome = { reply: ModelReply } | { error: unknown; mayBeBilled: boolean; request: FailedRequest };

export interface ModelCall {
  /** The same choices resolved for each model to try, in order. */
  candidates: readonly Settings[];
  prompt(model: Model): Prompt;
  /** How long the turn has been running. */
  turnAgeMs(): number;
  pauses: KeyPauses;
  signal: AbortSignal;
  log: Logger;
  loadImage: ModelRequest["loadImage"];
  /** Makes one attempt. If it rejects with anything but a `ModelFailure`, nothing else is tried. */
  attempt(request: ModelRequest): Promise<AttemptResult>;
  /** Called as each attempt starts. It returns the listener for that attempt's deltas. */
  watch?(model: Model): ModelRequest["onDelta"];
  /** A model's retries are used up. If this throws, no other model is tried. */
  onFailure?(failure: ModelFailure): void;
  /** How the first candidate has already failed, if it is not to be tried again. */
  failed?: ModelFailure;
  /** An attempt ended with no reply, but far enough in that it may be billed. */
  onCutShort(model: Model): void;
  /** A call that was made only to see which tools a provider takes has been answered, and is to be paid for. */
  onTrial(model: Model, reply: ModelReply): void;
  /** The person has been waiting a while on a model that fails or does not answer. Called at most once. */
  onSlow(): Promise<void>;
  /** A model has failed for good, and the next is about to be tried. */
  onFallback(next: Settings): Promise<void>;
}

/** Gets one reply, through retries, other keys and fallback models. Rejects with the first model's failure. */
export async function callModel(call: ModelCall): Promise<ModelReply> {
  const slowNotice = new SlowReplyNotice(call.onSlow);
  const failures = call.failed ? [call.failed] : [];
  const startedAtMs = performance.now();

  async function tryModel(settings: Settings, isBrief: boolean): Promise<ModelReply | undefined> {
    if (failures.length > 0) {
      await slowNotice.end();
      await call.onFallback(settings);
    }
    try {
      return await callWithRetries(call, settings, { slowNotice, isBrief });
    } catch (error) {
      if (!(error instanceof ModelFailure)) throw error;
      logFailure(call.log, settings.scope.model, error);
      call.onFailure?.(error);
      // A history that is too long for the window needs compacting, not another model.
      if (error.kind === "context_overflow" && !error.historyFault) throw error;
      failures.push(error);
      return undefined;
    }
  }

  try {
    for (const settings of call.candidates.slice(failures.length)) {
      const reply = await tryModel(settings, settings !== call.candidates.at(-1));
      if (reply) return reply;
    }
    // A model with a fallback is left early in an outage. The fallbacks were no help, so that outage is waited out.
    const leftEarly = call.candidates.slice(0, -1)[failures.findIndex(isShortOutage)];
    const reply = leftEarly && (await tryModel(leftEarly, performance.now() - startedAtMs > call.pauses.outageLimitMs));
    if (reply) return reply;
    throw failures[0];
  } finally {
    await slowNotice.end();
  }
}

/** A server that complains about a request may quote it, and people's messages do not belong in the usual log. */
function logFailure(log: Logger, { ref }: Model, { kind, code, message }: ModelFailure): void {
  const mayQuote = kind === "rejected" || kind === "context_overflow" || kind === "unavailable";
  const isShown = !mayQuote || log.isLevelEnabled("debug");
  log.warn(
    { code },
    `${ref} failed: ${isShown ? message : `${kind}. Logging at debug level shows the provider's words.`}`,
  );
}

async function callWithRetries(
  call: ModelCall,
  settings: Settings,
  { slowNotice, isBrief }: { slowNotice: SlowReplyNotice; isBrief: boolean },
): Promise<ModelReply> {
  const { model } = settings.scope;
  const { pauses, signal } = call;
  const keys = new Keys(model, { pauses, isBrief });
  await model.askServer?.((text) => call.log.warn(text));

  for (;;) {
    const key = keys.current;
    await slowNotice.expectWait(pauses.pauseLeftMs(key.name));
    const ahead = await pauses.waitForTurn(key.name, signal);
    const outcome: Outcome = ahead
      ? { error: ahead, mayBeBilled: false, request: "another" }
      : await attemptWith(call, settings, { key, slowNotice });
    if ("reply" in outcome) return outcome.reply;

    const { error, mayBeBilled, request } = outcome;
    await slowNotice.noteFailure().finally(() => mayBeBilled && call.onCutShort(model));
    if (!(error instanceof ModelFailure)) throw error;

    const retry = keys.afterFailure(error, request);
    // Another key would otherwise hide from the operator that this one is dead.
    const isPassedOver = retry.kind === "again" || retry.failure !== error;
    if (isPassedOver && isRefusedKey(error)) call.log.warn(`A key for ${model.ref} was passed over: ${error.message}`);
    if (retry.kind === "give_up") throw retry.failure;

    await slowNotice.expectWait(retry.delayMs);
    if (retry.delayMs > 0) await pause(retry.delayMs, signal);
  }
}

/** Makes one attempt, and lets the other calls to that key know how it went. */
async function attemptWith(
  call: ModelCall,
  settings: Settings,
  { key, slowNotice }: { key: Keys["current"]; slowNotice: SlowReplyNotice },
): Promise<Outcome> {
  const { model } = settings.scope;
  const params = paramsFor(settings.scope);
  const mode = settings.chosen(fast);
  const isEarly = call.turnAgeMs() < (params.fastAutoOnSeconds ?? DEFAULT_FAST_AUTO_S) * SECOND_MS;
  const listener = call.watch?.(model);
  let hasOutput = false;

  // A provider that answers requests itself may be quiet for reasons of its own, such as running a tool.
  if (!model.api) slowNotice.excuseSilence();
  const prompt = call.prompt(model);
  const request: ModelRequest = {
    ...prompt,
    tools: toolsFor(model, prompt.tools),
    model,
    params,
    apiKey: key.apiKey,
    loadImage: call.loadImage,
    signal: call.signal,
    thinking: settings.get(think),
    fast: mode && (mode === "auto" ? isEarly : mode === "on"),
    onDelta(delta) {
      if (!hasOutput && !isEmpty(delta)) {
        hasOutput = true;
        call.pauses.noteServed(key.name);
      }
      slowNotice.noteDelta(delta);
      listener?.(delta);
    },
  };
  const result = await call.attempt(request);
  if ("reply" in result) {
    call.pauses.noteServed(key.name);
    return result;
  }

  const { error } = result;
  if (error instanceof ModelFailure && error.toolFault) {
    const isMended = await leaveOutRefusedTools(request, {
      attempt: (trial) => attemptTrial(call, trial),
      log: call.log,
    });
    if (isMended) return attemptWith(call, settings, { key, slowNotice });
  }
  const isRefused = !hasOutput && error instanceof ModelFailure && error.kind !== "cut_off";
  if (isRefused && error.isOutage) call.pauses.noteOutage(key.name, error);
  return { ...result, request: isRefused ? "refused" : "paid" };
}

async function attemptTrial(call: ModelCall, request: ModelRequest): Promise<AttemptResult> {
  const result = await call.attempt(request);
  if ("reply" in result) call.onTrial(request.model, result.reply);
  else if (result.mayBeBilled) call.onCutShort(request.model);
  return result;
}
