import { pause, SECOND_MS } from "../../base/time.js";
import { stampOfFiles } from "../../core/config/stamp.js";

const LOOK_EVERY_MS = 500;
/** An editor may write a file in pieces, and a half of one can be valid. */
const STILL_MS = SECOND_MS;

export interface Edit {
  /** Whether the files have changed again, so that what was read of them may be a part of either version. */
  isOutdated(): boolean;
}

/**
 * Yields once for each change of the files from `stamp`, when they have stood still for a second. It polls, as the
 * system's events miss a file that is replaced, that is behind a link, or that is on a network drive.
 */
export async function* editsOf(files: readonly string[], stamp: string, signal: AbortSignal): AsyncGenerator<Edit> {
  let [handled, seen, seenAtMs] = [stamp, stamp, 0];
  for (;;) {
    await pause(seen === handled ? LOOK_EVERY_MS : STILL_MS / 10, signal);
    if (signal.aborted) return;
    const now = stampOfFiles(files);
    if (now !== seen) [seen, seenAtMs] = [now, performance.now()];
    if (now === handled || performance.now() - seenAtMs < STILL_MS) continue;

    const isOutdated = () => stampOfFiles(files) !== now;
    yield { isOutdated };
    // Files can return to an earlier stamp, as when a link is pointed back.
    handled = isOutdated() ? "" : now;
  }
}
