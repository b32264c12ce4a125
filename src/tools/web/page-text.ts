import { pdfText } from "../../attachments/pdf.js";
import { textFromThread } from "../../runtime/thread.js";
import type { Page } from "./download.js";

// A page must declare its encoding this early.
const HEAD_BYTES = 1024;
const CHARSET = /charset\s*=\s*["']?([\w-]+)/i;

/** What a page says. Of a PDF, only a little more than `maxChars` is read. */
export async function pageText(page: Page, options: { maxChars: number; signal: AbortSignal }): Promise<string> {
  const type = page.contentType.split(";")[0]?.trim().toLowerCase() ?? "";
  if (type === "application/pdf") return pdfText(page.bytes, options);

  const opening = Buffer.from(page.bytes.subarray(0, HEAD_BYTES)).toString("latin1");
  const isHtml = type ? type.includes("html") : /^\s*<(!doctype )?html/i.test(opening);
  const charset = CHARSET.exec(page.contentType) ?? (isHtml ? CHARSET.exec(opening) : null);
  const text = decode(page.bytes, charset?.[1]);

  if (/^(image|audio|video)\/(?!svg)/.test(type) || text.includes("\0")) {
    throw new Error(`That is ${type || "binary data"}, not text.`);
  }
  // Crafted HTML can take minutes to parse, and must not hold up everyone's turns.
  return isHtml ? textFromThread("#html-worker", { html: text, url: page.url }, options.signal) : text;
}

function decode(bytes: Uint8Array, charset: string | undefined): string {
  try {
    return new TextDecoder(charset).decode(bytes);
  } catch {
    return new TextDecoder().decode(bytes);
  }
}
