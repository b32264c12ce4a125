import { SECOND_MS } from "../../base/time.js";
import { ModelFailure } from "../../core/provider/failure.js";
import type { Delta, Model, ModelRequest } from "../../core/provider/provider.js";

/** A healthy stream has a few events in a row that carry nothing, such as those that open it. */
export const MAX_EMPTY_IN_A_ROW = 5;

export function isEmpty({ text, reasoning, isProgress }: Delta): boolean {
  return !text && !reasoning && !isProgress;
}

/**
 * Gives up on a server that stays silent, and waits longer while the model may be thinking.
 * Empty deltas count as silence. A run of them also ends the guess that the model is thinking unseen.
 */
export class SilenceWatch {
  readonly #timer: NodeJS.Timeout;
  readonly #isThinkingOn: boolean;
  readonly #mayThinkUnseen: boolean;
  /** A provider that answers requests itself may be quiet for reasons of its own, such as running a tool. */
  readonly #mayWorkUnseen: boolean;
  #mayBeThinking = false;
  #isAfterText = false;
  #emptyInARow = 0;
  #silentMs = 0;

  constructor({ model, thinking }: ModelRequest, giveUp: (failure: ModelFailure) => void) {
    const { silenceLimitMs, thinkingLimitMs } = model.endpoint;
    this.#isThinkingOn = thinking !== "off";
    this.#mayThinkUnseen = this.#isThinkingOn && !showsItsThinking(model);
    this.#mayWorkUnseen = !model.api;
    this.#timer = setTimeout(() => {
      this.#silentMs += silenceLimitMs;
      if (this.#mayBeThinking && this.#silentMs < thinkingLimitMs) this.#timer.refresh();
      else giveUp(new ModelFailure("cut_off", `nothing arrived for ${this.#silentMs / SECOND_MS} s`));
    }, silenceLimitMs);
  }

  /**
   * Restarts the timer, unless the delta is empty. Sets the delta's `isThinking` if the model may now be working
   * silently.
   */
  hear(delta: Delta): Delta {
    const { text, reasoning, isProgress, isThinking: isSaidToThink = false } = delta;
    if (isEmpty(delta)) this.#emptyInARow += 1;
    else {
      this.#isAfterText = Boolean(text);
      this.#emptyInARow = 0;
      this.#silentMs = 0;
      this.#timer.refresh();
    }

    const isStalled = this.#emptyInARow > MAX_EMPTY_IN_A_ROW;
    const mayGuess = !isStalled && !this.#isAfterText;
    const isThinking = !text && Boolean(reasoning || isSaidToThink || (mayGuess && this.#mayThinkUnseen));
    // Aborting a healthy call is costly, so the longer limit applies on weaker evidence than `isThinking` needs.
    this.#mayBeThinking = isThinking || (mayGuess && this.#isThinkingOn);
    return { text, reasoning, isProgress, isThinking: isThinking || (this.#mayWorkUnseen && !isStalled) };
  }

  stop(): void {
    clearTimeout(this.#timer);
  }
}

/** Whether thinking always shows in the stream, so that a silence with no sign of it is not thinking. */
function showsItsThinking({ api, compat }: Model): boolean {
  if (api === "openai-completions") return !["openai", "openrouter"].includes(compat?.thinkingFormat ?? "openai");
  return api === "anthropic-messages" || api === "openai-responses" || api === "ollama";
}
