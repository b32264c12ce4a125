import { withLf } from "./line-ends.js";

/** Windows saves "Unicode" as UTF-16, behind a byte-order mark. */
export function markedEncoding([first, second, third]: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" | undefined {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  if (first === 0xfe && second === 0xff) return "utf-16be";
  return first === 0xef && second === 0xbb && third === 0xbf ? "utf-8" : undefined;
}

/**
 * By its byte-order mark, else as declared, else as UTF-8. The text has no mark, and `\n` between its lines.
 * Nothing is guessed: bytes that make no sense become U+FFFD, which `isGarbled` finds.
 */
export function decodeText(bytes: Uint8Array, declared = "utf-8"): string {
  const decoder = new TextDecoder(markedEncoding(bytes) ?? declared);
  // Unless it is told that more may follow, Node 20 reads windows-1252 as Latin-1, which has no € and no curly quotes.
  return withLf(decoder.decode(bytes, { stream: true }) + decoder.decode(), { loneCr: true });
}

export const isGarbled = (text: string) => text.includes("\uFFFD");

/** A line to put before a text, so that a model does not take what is left of it for the whole. Usually empty. */
export function garbledNote(text: string): string {
  return isGarbled(text) ? "[Each \uFFFD is a character that could not be read. The source may not be UTF-8.]\n" : "";
}
