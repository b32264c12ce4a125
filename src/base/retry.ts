import { type Backoff, backoffMs } from "./backoff.js";
import { NatterError } from "./errors.js";
import { pause } from "./time.js";

/** Whether trying again would be of no use. An error that Natter does not know is worth another try. */
export function isFinal(error: unknown): error is NatterError {
  return error instanceof NatterError && !error.retryable;
}

/** The pause that the other side asked for. Zero counts as no request, so that retries still back off. */
export function askedPauseMs(error: unknown): number | undefined {
  return (error instanceof NatterError && error.retryAfterMs) || undefined;
}

/** The pause that the other side asked for, or else the backoff for this many failures, counted from 1. */
export function retryDelayMs(error: unknown, failures: number, backoff: Backoff): number {
  return askedPauseMs(error) ?? backoffMs(failures, backoff);
}

export interface RetryOptions {
  backoff: Backoff;
  /** Stops the retrying, even in the middle of a pause. */
  signal: AbortSignal;
  /** Asked after each failure that is not final. Without it, there is no limit to the attempts. */
  shouldRetry?(error: unknown, next: { failures: number; delayMs: number }): boolean;
  /** Called before each pause. */
  onRetry?(error: unknown): void;
}

/** Repeats an attempt until it succeeds. Rejects with its last error if that is final, or once the options end the retrying. */
export async function retry<T>(attempt: () => Promise<T>, options: RetryOptions): Promise<T> {
  const { backoff, signal, shouldRetry = () => true, onRetry } = options;
  for (let failures = 1; ; failures += 1) {
    try {
      return await attempt();
    } catch (error) {
      const delayMs = retryDelayMs(error, failures, backoff);
      if (isFinal(error) || signal.aborted || !shouldRetry(error, { failures, delayMs })) throw error;
      onRetry?.(error);
      await pause(delayMs, signal);
      if (signal.aborted) throw error;
    }
  }
}
