import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { Semaphore } from "./semaphore.js";

const MAX_HEAP_MB = 256;
// Each thread has a heap of its own, so their number is bounded. One person uses one at a time.
const readers = new Semaphore(4);

/** As `runThread`, in one of the threads that read files and pages. */
export function readInThread<Result = string>(
  ...[entry, workerData, signal, transferList]: Parameters<typeof runThread>
): Promise<Result> {
  return readers.run(1, signal, () => runThread<Result>(entry, workerData, signal, transferList));
}

/**
 * Runs a worker thread until it posts its result, or the signal aborts. `entry` is an import of package.json.
 * The buffers in `transferList` move to the thread without a copy, and are freed when it ends.
 * The caller bounds how many run at once.
 */
export async function runThread<Result = string>(
  entry: string,
  workerData: unknown,
  signal: AbortSignal,
  transferList: ArrayBuffer[] = [],
): Promise<Result> {
  const worker = new Worker(createRequire(import.meta.url).resolve(entry), {
    workerData,
    transferList,
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
    execArgv: [],
  });
  try {
    const [result] = await once(worker, "message", { signal });
    return result;
  } finally {
    await worker.on("error", () => {}).terminate();
  }
}
