import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";

const MAX_HEAP_MB = 256;

/**
 * A PDF's text, read page by page until there is more than `maxChars`. As text, it suits every provider.
 * A small PDF can take any amount of time and memory to read, so that happens in a thread that can be ended.
 */
export async function pdfText(
  bytes: Uint8Array,
  { maxChars, signal }: { maxChars: number; signal: AbortSignal },
): Promise<string> {
  const worker = new Worker(createRequire(import.meta.url).resolve("#pdf-worker"), {
    workerData: { bytes: new Uint8Array(bytes), maxChars },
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
