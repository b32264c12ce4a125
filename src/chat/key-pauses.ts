import { untilAborted } from "../base/abort.js";
import { MINUTE_MS, SECOND_MS } from "../base/time.js";
import { ModelFailure } from "../core/provider/failure.js";
import type { BotEvent } from "../state/events.js";
import type { Broadcast } from "../storage/backend.js";

/** A key that asks for a longer wait is given up. */
export const MAX_RETRY_AFTER_MS = MINUTE_MS;
const MIN_PAUSE_MS = 500;
/** One 5xx among many answers says nothing about the next call. */
const FAILURES_BEFORE_PAUSE = 3;
const CALLS_PER_SECOND = { first: 4, unlimited: 250 };
const RECOVERED_AFTER_MS = 10 * SECOND_MS;

/**
 * Holds back the calls to a key that is being refused, in every process, and lets them back gradually.
 *
 * A key is named by its model and its position, since providers limit each model apart and a key must not be broadcast.
 * Nothing is stored: a process that misses a broadcast learns of the limit from its own next call.
 */
export class KeyPauses {
  /** With no model to fall back to, a call waits this long for a key that serves nobody. */
  outageLimitMs = MINUTE_MS;
  readonly #broadcast: Broadcast<BotEvent>;
  /** Only for keys that have ever failed. */
  readonly #lines = new Map<string, Line>();
  /** Stops following the pauses of other processes. */
  readonly close: () => void;

  constructor(broadcast: Broadcast<BotEvent>) {
    this.#broadcast = broadcast;
    this.close = broadcast.subscribe((event) => {
      if (event.type !== "key_paused") return;
      const { key, kind, retryAfterMs } = event;
      // The process that was refused hears this too, and has paused already.
      this.#lineFor(key).pause(new ModelFailure(kind, "another worker's call failed", { retryAfterMs }));
    });
  }

  pauseLeftMs(key: string): number {
    return Math.max(0, (this.#lines.get(key)?.pausedUntilMs ?? 0) - performance.now());
  }

  /** How long ago the key last served a call of this process, as far as is known. */
  sinceServedMs(key: string): number {
    return performance.now() - (this.#lines.get(key)?.servedAtMs ?? -Infinity);
  }

  /** Resolves when the caller may go, or with the failure of a call that went ahead of it and began a new pause. */
  async waitForTurn(key: string, signal: AbortSignal): Promise<ModelFailure | undefined> {
    return this.#lines.get(key)?.wait(signal);
  }

  noteServed(key: string): void {
    const line = this.#lines.get(key);
    if (!line) return;
    line.failuresInARow = 0;
    line.servedAtMs = performance.now();
  }

  noteOutage(key: string, failure: ModelFailure): void {
    const { kind, retryAfterMs } = failure;
    const line = this.#lineFor(key);
    line.failuresInARow += 1;
    const isAskedToWait = kind === "rate_limited" || retryAfterMs !== undefined;
    if (!isAskedToWait && line.failuresInARow < FAILURES_BEFORE_PAUSE) return;
    line.pause(failure);
    this.#broadcast.publish({ type: "key_paused", key, kind, retryAfterMs });
  }

  #lineFor(key: string): Line {
    const line = this.#lines.get(key) ?? new Line();
    this.#lines.set(key, line);
    return line;
  }
}

/** The calls that wait for one key, in order. Each one let through raises the rate by one a second, and a pause halves it. */
class Line {
  pausedUntilMs = -Infinity;
  servedAtMs = -Infinity;
  failuresInARow = 0;
  readonly #waiting = new Set<(failure?: ModelFailure) => void>();
  #perSecond = Infinity;
  #nextAtMs = -Infinity;
  #timer: NodeJS.Timeout | undefined;

  pause(failure: ModelFailure): void {
    const nowMs = performance.now();
    const { retryAfterMs = 0 } = failure;
    // The calls that were already under way fail together, and count as one.
    const isNew = nowMs >= this.pausedUntilMs;
    // Nobody waits out a very long limit, so calls go on, one at a time, to see whether it has been lifted.
    const pauseMs = retryAfterMs > MAX_RETRY_AFTER_MS ? MIN_PAUSE_MS : Math.max(MIN_PAUSE_MS, retryAfterMs);
    const halved = this.#isFree(nowMs) ? 0 : this.#perSecond / 2;
    this.pausedUntilMs = Math.max(this.pausedUntilMs, nowMs + pauseMs);
    this.#nextAtMs = Math.max(this.#nextAtMs, this.pausedUntilMs);
    if (!isNew) return;

    this.#perSecond = Math.max(CALLS_PER_SECOND.first, halved);
    for (const release of this.#waiting) release(failure);
    this.#waiting.clear();
  }

  async wait(signal: AbortSignal): Promise<ModelFailure | undefined> {
    if (this.#waiting.size === 0 && this.#isFree(performance.now())) return undefined;
    let release: (failure?: ModelFailure) => void = () => {};
    const turn = new Promise<ModelFailure | undefined>((resolve) => {
      release = resolve;
    });
    this.#waiting.add(release);
    this.#letThrough();
    try {
      return await untilAborted(signal, turn);
    } finally {
      this.#waiting.delete(release);
      if (this.#waiting.size === 0) clearTimeout(this.#timer);
    }
  }

  #isFree(nowMs: number): boolean {
    return this.#perSecond >= CALLS_PER_SECOND.unlimited || nowMs > this.pausedUntilMs + RECOVERED_AFTER_MS;
  }

  #letThrough(): void {
    clearTimeout(this.#timer);
    for (const release of this.#waiting) {
      const nowMs = performance.now();
      if (nowMs < this.#nextAtMs && !this.#isFree(nowMs)) {
        this.#timer = setTimeout(() => this.#letThrough(), this.#nextAtMs - nowMs);
        return;
      }
      this.#nextAtMs = nowMs + SECOND_MS / this.#perSecond;
      this.#perSecond += 1;
      this.#waiting.delete(release);
      release();
    }
  }
}
