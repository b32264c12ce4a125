import { setTimeout as sleep } from "node:timers/promises";
import type { MissedQuery } from "natter/plugin-sdk";

const WINDOW_MS = 60_000;
/** Of the 50 a minute that Slack allows for each way of reading a chat. The rest are kept for people who are waiting. */
const CATCH_UP_CALLS = 30;

/** Counts the calls to one of Slack's methods, and lets catching up have only what live messages leave. */
export class ReadBudget {
  readonly #isPaced: boolean;
  /** When the latest calls were made, by `performance.now()`. */
  readonly #madeAtMs: number[] = [];
  #line: Promise<unknown> = Promise.resolve();

  constructor(isPaced: boolean) {
    this.#isPaced = isPaced;
  }

  /** For a call that someone is waiting on, which goes at once. */
  count(): void {
    if (this.#madeAtMs.push(performance.now()) > CATCH_UP_CALLS) this.#madeAtMs.shift();
  }

  /** For a call that catches up. It leaves the line as soon as someone writes in its conversation. */
  async waitForRoom({ signal, awaited }: Pick<MissedQuery, "signal" | "awaited">): Promise<void> {
    let hasGone = false;
    const go = () => {
      if (!hasGone) this.count();
      hasGone = true;
    };
    const turn = this.#line.then(async () => {
      while (!hasGone && this.#delayMs() > 0) await sleep(this.#delayMs(), undefined, { signal });
      go();
    });
    this.#line = turn.catch(() => {});
    await Promise.race(awaited ? [turn, awaited.then(go)] : [turn]);
  }

  #delayMs(): number {
    const oldestMs = this.#madeAtMs.at(-CATCH_UP_CALLS);
    return this.#isPaced && oldestMs !== undefined ? Math.max(0, oldestMs + WINDOW_MS - performance.now()) : 0;
  }
}
