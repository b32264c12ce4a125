import { setImmediate as yieldToOthers } from "node:timers/promises";
import { getDocumentProxy } from "unpdf";

/** A PDF's text, read page by page until there is more than `maxChars`. As text, it suits every provider. */
export async function pdfText(
  bytes: Uint8Array,
  { maxChars, signal }: { maxChars: number; signal: AbortSignal },
): Promise<string> {
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
  try {
    let text = "";
    for (let number = 1; number <= pdf.numPages && text.length <= maxChars; number += 1) {
      const { items } = await (await pdf.getPage(number)).getTextContent();
      text += `${items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : "")).join("")}\n\n`;
      await yieldToOthers(undefined, { signal });
    }
    return text.trim();
  } finally {
    await pdf.loadingTask.destroy();
  }
}
