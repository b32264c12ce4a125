import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { Semaphore } from "./semaphore.js";

const MAX_HEAP_MB = 256;
// A session needs one at a time. Without a bound, a crowd's files would take a heap each.
const threads = new Semaphore(4);

/**
 * Gets a text from a thread that can be ended, and that has a heap of its own. `entry` is an import of package.json.
 * The buffers in `transferList` move to the thread without a copy, and are freed when it ends.
 */
export function textFromThread(
  entry: string,
  workerData: unknown,
  signal: AbortSignal,
  transferList: ArrayBuffer[] = [],
): Promise<string> {
  return threads.run(1, signal, async () => {
    const worker = new Worker(createRequire(import.meta.url).resolve(entry), {
      workerData,
      transferList,
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
      execArgv: [],
    });
    try {
      const [text] = await once(worker, "message", { signal });
      return text;
    } finally {
      await worker.on("error", () => {}).terminate();
    }
  });
}
