import { charsetOf, decodeText } from "../../../base/decoding.js";
import { readInThread } from "../../../base/thread.js";
import { pdfText } from "../../attachments/documents.js";
import { MAX_MB, type Page } from "./download.js";

// A page should declare its encoding in its first kilobyte, but browsers also heed one that does so later.
const HEAD_BYTES = 16 << 10;
// Markup that can be read as ASCII is not the UTF-16 that it may claim to be.
const IN_MARKUP = /(?:<meta\s[^<>]*?charset|^<\?xml\s[^<>]*?encoding)\s*=\s*["']?(?!utf-16|unicode)([\w-]+)/i;

/** What a page says. Of a PDF, only a little more than `maxChars` is read. */
export async function pageText(page: Page, options: { maxChars: number; signal: AbortSignal }): Promise<string> {
  const type = page.contentType.split(";")[0]?.trim().toLowerCase() ?? "";
  const opening = Buffer.from(page.bytes.subarray(0, HEAD_BYTES)).toString("latin1");

  // File hosts serve a PDF as `application/octet-stream`.
  if (type === "application/pdf" || opening.startsWith("%PDF-")) {
    // Its table of contents is at the end, so its start alone is of no use.
    if (page.isCut) throw new Error(`That PDF is over ${MAX_MB} MB, too large to read.`);
    return pdfText(new Uint8Array(page.bytes).buffer, options);
  }

  const isHtml = type ? type.includes("html") : /^\s*<(!doctype )?html/i.test(opening);
  const isMarkup = isHtml || type.endsWith("xml");
  const declared = charsetOf(page.contentType) ?? (isMarkup ? IN_MARKUP.exec(opening)?.[1] : undefined);
  const text = decodeText(page.bytes, { declared });

  if (/^(image|audio|video)\/(?!svg)/.test(type) || text.includes("\0")) {
    throw new Error(`That is ${type || "binary data"}, not text.`);
  }
  // Crafted HTML can take minutes to parse, and must not hold up everyone's turns.
  return isHtml ? readInThread("#html-worker", { html: text, url: page.url }, options.signal) : text;
}
