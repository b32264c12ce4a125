import { SECOND_MS } from "../../../base/time.js";
import type { Delta } from "../../../core/provider/provider.js";
import { isEmpty } from "../../../models/providers/silence.js";

const NOTICE_AFTER_MS = 8 * SECOND_MS;

/** Decides when to tell a person that the model is failing or not answering. A model that is thinking is neither. */
export class SlowReplyNotice {
  readonly #tell: () => Promise<void>;
  readonly #startedAtMs = performance.now();
  readonly #timer = setTimeout(() => {
    this.#isOverdue = true;
    if (!this.#isExcused) this.#runOut();
  }, NOTICE_AFTER_MS);
  /** The timer has fired since it was last started. */
  #isOverdue = false;
  #isExcused = false;
  #hasFailed = false;
  #told: Promise<void> | undefined;

  constructor(tell: () => Promise<void>) {
    this.#tell = tell;
  }

  noteDelta(delta: Delta): void {
    const { isThinking = false } = delta;
    // After a failure, only output shows that things are well again.
    if (this.#told || (this.#hasFailed && isEmpty(delta) && isThinking)) return;
    this.#isExcused = isThinking;
    // An empty delta gains no time, except that the wait begins anew where a long thought ends.
    if (isEmpty(delta) && (isThinking || !this.#isOverdue)) return;
    this.#isOverdue = false;
    this.#timer.refresh();
  }

  excuseSilence(): void {
    this.#isExcused = true;
  }

  /** Resolves once no telling is under way. */
  async noteFailure(): Promise<void> {
    this.#hasFailed = true;
    this.#isExcused = false;
    await this.#told;
  }

  /** Tells at once if the next attempt would start too late. */
  async expectWait(delayMs: number): Promise<void> {
    const isWaiting = this.#hasFailed || delayMs > 0;
    if (isWaiting && performance.now() + delayMs - this.#startedAtMs > NOTICE_AFTER_MS) this.#runOut();
    await this.#told;
  }

  /** Nothing is told once this resolves. */
  end(): Promise<void> {
    clearTimeout(this.#timer);
    this.#told ??= Promise.resolve();
    return this.#told;
  }

  #runOut(): void {
    this.#told ??= this.#tell();
    // This only prevents an unhandled rejection. The next caller that awaits the promise still gets the error.
    this.#told.catch(() => {});
  }
}
