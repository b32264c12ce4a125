import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";

const MAX_HEAP_MB = 256;

/** Gets a text from a thread that can be ended, and that has a heap of its own. `entry` is an import of package.json. */
export async function textFromThread(entry: string, workerData: unknown, signal: AbortSignal): Promise<string> {
  const worker = new Worker(createRequire(import.meta.url).resolve(entry), {
    workerData,
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
    execArgv: [],
  });
  try {
    const [text] = await once(worker, "message", { signal });
    return text;
  } finally {
    await worker.on("error", () => {}).terminate();
  }
}
