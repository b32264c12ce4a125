import { codeOf } from "../../base/errors.js";
import type { Logger } from "../../base/logging/logger.js";
import { retry } from "../../base/retry.js";
import { SECOND_MS } from "../../base/time.js";

const MAX_ATTEMPTS = 3;
const MAX_DELAY_MS = 30 * SECOND_MS;
const REQUEST_BACKOFF = { firstMs: 500, maxMs: 2 * SECOND_MS };
const DISK_BACKOFF = { firstMs: 250, maxMs: 10 * SECOND_MS };
/** No space, no quota, or a limit on the size of this process's files. */
const FULL = ["ENOSPC", "EDQUOT", "EFBIG"];

export const isDiskFull = (error: unknown) => FULL.some((code) => code === codeOf(error));

/** Retries a download or a request for audio a few times. A full disk is left to `retryWhileDiskIsFull`. */
export function withRetries<T>(
  signal: AbortSignal,
  attempt: () => Promise<T>,
  mayPass = (error: unknown) => !isDiskFull(error),
): Promise<T> {
  return retry(attempt, {
    backoff: REQUEST_BACKOFF,
    signal,
    shouldRetry: (error, { failures, delayMs }) => mayPass(error) && failures < MAX_ATTEMPTS && delayMs <= MAX_DELAY_MS,
  });
}

interface Wait {
  stateDir: string;
  log: Logger;
  signal: AbortSignal;
  /** Called before each pause. */
  onWait?(): void;
}

/** How many writes are waiting, so that the log has one line for them all. */
let waitingCount = 0;

/** Tries a write again for as long as the disk is full, as the store does. */
export async function retryWhileDiskIsFull<T>(
  { stateDir, log, signal, onWait }: Wait,
  write: () => Promise<T>,
): Promise<T> {
  let isWaiting = false;
  const onRetry = () => {
    if (waitingCount === 0) {
      const message = `The disk that holds ${stateDir} is full. Free some space. Attachments wait, and none is lost.`;
      log.error({ code: "disk_full" }, message);
    }
    if (!isWaiting) waitingCount += 1;
    isWaiting = true;
    onWait?.();
  };

  try {
    return await retry(write, { backoff: DISK_BACKOFF, signal, shouldRetry: isDiskFull, onRetry });
  } catch (error) {
    throw isDiskFull(error) ? signal.reason : error;
  } finally {
    if (isWaiting) waitingCount -= 1;
  }
}

/** On a full disk the store does not fail, but waits. This calls `onWait` for as long as that holds up the work. */
export function whileStoreWaits<T>(onWait: () => void, work: Promise<T>): Promise<T> {
  const timer = setInterval(onWait, DISK_BACKOFF.firstMs).unref();
  return work.finally(() => clearInterval(timer));
}
