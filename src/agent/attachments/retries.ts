import { isFinal, retryDelayMs } from "../../base/retry.js";
import { pause, SECOND_MS } from "../../base/time.js";
import { isDiskFull } from "./full-disk.js";

const MAX_ATTEMPTS = 3;
const BACKOFF = { firstMs: 500, maxMs: 2 * SECOND_MS };
const MAX_WAIT_MS = 30 * SECOND_MS;

/** Tries again after any failure but one that says it is final, or a full disk, which takes a longer wait. */
export async function withRetries<T>(signal: AbortSignal, attempt: () => Promise<T>): Promise<T> {
  for (let attempts = 1; ; attempts += 1) {
    try {
      return await attempt();
    } catch (error) {
      const delayMs = retryDelayMs(error, attempts, BACKOFF);
      if (isFinal(error) || isDiskFull(error) || attempts === MAX_ATTEMPTS || delayMs > MAX_WAIT_MS) throw error;
      await pause(delayMs, signal);
      if (signal.aborted) throw error;
    }
  }
}
