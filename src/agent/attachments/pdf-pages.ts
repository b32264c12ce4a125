import { getDocumentProxy } from "unpdf";
import type { ExcerptWriter } from "./excerpt.js";

const UNDECODED = "[From here on, text in a Chinese, Japanese or Korean font may be missing: it cannot be decoded]";

const withoutText = (first: number, last: number) =>
  `[No text on ${first === last ? `page ${first}` : `pages ${first} to ${last}`}: blank or scanned]`;

/** A line says what is left out, so that a part does not pass for the whole. A PDF with no text at all stays empty. */
export async function writeText(bytes: Uint8Array, out: ExcerptWriter): Promise<void> {
  let lacksCharacterMap = false;
  /** PDF.js asks this for Adobe's character maps, which are not installed, and goes on without the text that needs them. */
  class BinaryDataFactory {
    async fetch({ kind }: { kind: string }): Promise<never> {
      lacksCharacterMap ||= kind === "cMapUrl";
      throw new Error("not installed");
    }
  }
  const writeBlock = (text: string) => {
    out.separate();
    out.write(text);
  };

  const pdf = await getDocumentProxy(bytes, { verbosity: 0, BinaryDataFactory });
  let lastWithText = 0;
  let hasWarned = false;
  const writeGapsBefore = (number: number) => {
    if (lacksCharacterMap && !hasWarned) writeBlock(UNDECODED);
    hasWarned = lacksCharacterMap;
    if (number > lastWithText + 1) writeBlock(withoutText(lastWithText + 1, number - 1));
  };

  for (let number = 1; number <= pdf.numPages; number += 1) {
    if (out.isFull) return;
    const page = await pdf.getPage(number);
    const { items }: { items: { str?: string; hasEOL?: boolean }[] } = await page.getTextContent();
    const text = items.map(({ str = "", hasEOL }) => (hasEOL ? `${str}\n` : str)).join("");
    if (text.trim() === "") continue;
    writeGapsBefore(number);
    writeBlock(text.trim());
    lastWithText = number;
  }
  if (lastWithText > 0) writeGapsBefore(pdf.numPages + 1);
}
