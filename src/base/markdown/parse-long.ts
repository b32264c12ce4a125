import { runOrOffload } from "../offload.js";
import { SECOND_MS } from "../time.js";
import { parseMarkdown } from "./parse.js";
import { plainText, type RichText } from "./rich-text.js";

const LIMIT_MS = 10 * SECOND_MS;

/** As `parseMarkdown`, for text long enough to stall the process: the lexer takes quadratic time on several shapes. */
export async function parseLongMarkdown(markdown: string, signal: AbortSignal): Promise<RichText> {
  try {
    const thread = { entry: "#markdown-worker", workerData: markdown, limitMs: LIMIT_MS, signal };
    return await runOrOffload(() => parseMarkdown(markdown), thread);
  } catch {
    signal.throwIfAborted();
    // The thread ran out of time or memory. The text must still arrive.
    return plainText(markdown);
  }
}
