import { messageOf } from "../../base/errors.js";
import type { Logger } from "../../base/logging/logger.js";
import { MINUTE_MS, pause, SECOND_MS } from "../../base/time.js";

export const ASK_AGAIN_MS = SECOND_MS;

/** Redis answers these before it changes anything, so the same command can be sent again. */
const TEMPORARY = [
  // It is out of memory or disk, or not free yet.
  /^(OOM|MISCONF|LOADING|BUSY)\b/,
  // A failover is under way.
  /^(READONLY|MASTERDOWN|NOREPLICAS)\b/,
  // It turned a new connection away, for which ioredis fails every command that was waiting.
  /^(NOAUTH|WRONGPASS|ERR max number of clients)\b/,
];

/** Deals with a Redis that can be reached, but says no. */
export class Refusals {
  readonly #log: Logger;
  #latestAtMs = Number.NEGATIVE_INFINITY;

  constructor(log: Logger) {
    this.#log = log;
  }

  /** Repeats the call for as long as Redis refuses it for a reason that passes. */
  async outlast<T>(call: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await call();
      } catch (error) {
        if (!TEMPORARY.some((pattern) => pattern.test(messageOf(error)))) throw error;
        this.report(error);
        await pause(ASK_AGAIN_MS);
      }
    }
  }

  /** Logs the first of a spell of refusals. */
  report(error: unknown): void {
    if (performance.now() - this.#latestAtMs > MINUTE_MS) {
      const [reason] = messageOf(error).split(" script: ");
      this.#log.error({ code: "redis_refuses" }, `Redis refuses writes (${reason}). Natter waits, and loses nothing.`);
    }
    this.#latestAtMs = performance.now();
  }
}
