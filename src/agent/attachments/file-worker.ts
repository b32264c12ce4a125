import { parentPort, workerData } from "node:worker_threads";
import { ExcerptWriter, type Window } from "./excerpt.js";

// Whatever parses a stranger's document or HEIC photo runs here, and loads only the library that it needs.

export type FileJob = { bytes: Uint8Array<ArrayBuffer> } & (
  | { format: "heic" }
  | { format: "pdf" | "office"; window: Window }
);

const job: FileJob = workerData;

if (job.format === "heic") {
  const { decodeHeic } = await import("./heic.js");
  const pixels = await decodeHeic(job.bytes);
  parentPort?.postMessage(pixels, [pixels.data.buffer]);
} else {
  const { writeText } = await (job.format === "pdf" ? import("./pdf-pages.js") : import("./office/index.js"));
  const out = new ExcerptWriter(job.window);
  await writeText(job.bytes, out);
  parentPort?.postMessage(out.excerpt());
}
