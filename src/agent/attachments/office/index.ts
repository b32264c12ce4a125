import type { ExcerptWriter } from "../excerpt.js";
import { Archive } from "./archive.js";
import { writeOpenDocument } from "./open-document.js";
import { writeSlides, writeWordDocument } from "./word-and-slides.js";

/** Reads a Word, Excel, PowerPoint or OpenDocument file. Its contents say which, whatever its name is. */
export async function writeText(bytes: Uint8Array, out: ExcerptWriter): Promise<void> {
  const archive = await Archive.open(bytes);
  if (archive.has("content.xml")) return writeOpenDocument(archive, out);

  const main = (await archive.relationsOf("")).find(({ type }) => type === "officeDocument")?.part ?? "";
  if (main.startsWith("word/")) return writeWordDocument(archive, main, out);
  if (main.startsWith("ppt/")) return writeSlides(archive, main, out);
  if (!/^xl\/.*\.xml$/.test(main)) throw new Error("it is no Office or OpenDocument file");

  const { writeWorkbook } = await import("./workbook.js");
  return writeWorkbook(archive, main, out);
}
