import { codeOf } from "../../base/errors.js";
import type { Logger } from "../../base/logging/logger.js";
import { backoffMs, pause, SECOND_MS } from "../../base/time.js";

const BACKOFF = { firstMs: 250, maxMs: 10 * SECOND_MS };
/** No space, no quota, or a limit on the size of this process's files. */
const FULL = ["ENOSPC", "EDQUOT", "EFBIG"];

export const isDiskFull = (error: unknown) => FULL.some((code) => code === codeOf(error));

interface Wait {
  stateDir: string;
  log: Logger;
  signal: AbortSignal;
  /** Called before each pause. */
  onWait(): void;
}

/** How many writes are waiting, so that the log has one line for them all. */
let waitingCount = 0;

/** Tries a write again for as long as the disk is full, as the store does. */
export async function retryWhileDiskIsFull<T>(
  { stateDir, log, signal, onWait }: Wait,
  write: () => Promise<T>,
): Promise<T> {
  let failures = 0;
  try {
    for (;;) {
      try {
        return await write();
      } catch (error) {
        if (!isDiskFull(error)) throw error;
      }
      if (waitingCount === 0) {
        const message = `The disk that holds ${stateDir} is full. Free some space. Attachments wait, and none is lost.`;
        log.error({ code: "disk_full" }, message);
      }
      if (failures === 0) waitingCount += 1;
      failures += 1;
      onWait();
      await pause(backoffMs(failures, BACKOFF), signal);
      signal.throwIfAborted();
    }
  } finally {
    if (failures > 0) waitingCount -= 1;
  }
}
