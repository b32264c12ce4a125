import { NatterError } from "./errors.js";
import { type Backoff, backoffMs } from "./time.js";

/** Whether trying again would be of no use. An error that Natter does not know is worth another try. */
export function isFinal(error: unknown): error is NatterError {
  return error instanceof NatterError && !error.retryable;
}

/** A pause of no length counts as none, or its retries would follow each other with no rest. */
export function askedPauseMs(error: unknown): number | undefined {
  return (error instanceof NatterError && error.retryAfterMs) || undefined;
}

/** The pause that the other side asked for, or else one that doubles with each failure, the first being 1. */
export function retryDelayMs(error: unknown, failures: number, backoff: Backoff): number {
  return askedPauseMs(error) ?? backoffMs(failures, backoff);
}
