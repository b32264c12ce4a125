import { getDocumentProxy } from "unpdf";
import type { ExcerptWriter } from "./excerpt.js";

export async function writeText(bytes: Uint8Array, out: ExcerptWriter): Promise<void> {
  const pdf = await getDocumentProxy(bytes, { verbosity: 0 });
  for (let number = 1; number <= pdf.numPages && !out.isFull; number += 1) {
    const page = await pdf.getPage(number);
    const { items }: { items: { str?: string; hasEOL?: boolean }[] } = await page.getTextContent();
    const text = items.map(({ str = "", hasEOL }) => (hasEOL ? `${str}\n` : str)).join("");
    if (text.trim() === "") continue;
    out.separate();
    out.write(text.trim());
  }
}
