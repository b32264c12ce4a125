import { textFromThread } from "../../base/thread.js";

/**
 * A PDF's text, read page by page until there is more than `maxChars`. As text, it suits every provider.
 * A small PDF can take any amount of time and memory to read, so that happens in a thread that can be ended.
 * The buffer moves to that thread, and is empty afterwards.
 */
export async function pdfText(
  buffer: ArrayBuffer,
  { maxChars, signal }: { maxChars: number; signal: AbortSignal },
): Promise<string> {
  return textFromThread("#pdf-worker", { bytes: new Uint8Array(buffer), maxChars }, signal, [buffer]);
}
