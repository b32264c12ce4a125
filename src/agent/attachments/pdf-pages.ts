import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { getDocumentProxy } from "unpdf";
import type { ExcerptWriter } from "./excerpt.js";

/** PDF.js asks this for the files that it does not hold. Of those, reading text takes only Adobe's character maps. */
class BinaryDataFactory {
  async fetch({ kind, filename }: { kind: string; filename: string }): Promise<Uint8Array> {
    if (kind !== "cMapUrl") throw new Error(`${filename} is not installed.`);
    return new Uint8Array(await readFile(createRequire(import.meta.url).resolve(`#character-maps/${filename}`)));
  }
}

const withoutText = (first: number, last: number) =>
  `[No text on ${first === last ? `page ${first}` : `pages ${first} to ${last}`}: blank or scanned]`;

/** A line says what is left out, so that a part does not pass for the whole. A PDF with no text at all stays empty. */
export async function writeText(bytes: Uint8Array, out: ExcerptWriter): Promise<void> {
  const writeBlock = (text: string) => {
    out.separate();
    out.write(text);
  };

  const pdf = await getDocumentProxy(bytes, { verbosity: 0, BinaryDataFactory });
  let lastWithText = 0;
  const writeGapsBefore = (number: number) => {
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
