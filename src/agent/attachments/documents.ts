import { readInThread } from "../../base/thread.js";
import type { Excerpt, Window } from "./excerpt.js";
import type { FileJob } from "./file-worker.js";

/**
 * A part of a document's text. As text, it suits every provider.
 * A small file can take any amount of time and memory to read, so that happens in a thread that can be ended.
 * The buffer moves to that thread, and is empty afterwards.
 */
export function readDocument(
  format: "pdf" | "office",
  buffer: ArrayBuffer,
  { signal, ...window }: Window & { signal: AbortSignal },
): Promise<Excerpt> {
  const job: FileJob = { format, window, bytes: new Uint8Array(buffer) };
  return readInThread("#file-worker", job, signal, [buffer]);
}

/** The start of a PDF's text, up to the first line that takes it past `maxChars`. */
export async function pdfText(
  buffer: ArrayBuffer,
  options: { maxChars: number; signal: AbortSignal },
): Promise<string> {
  return (await readDocument("pdf", buffer, { fromLine: 1, ...options })).text;
}
