import { withLf } from "./lines.js";
import { en } from "./texts/en.js";

/** Windows saves "Unicode" as UTF-16, behind a byte-order mark. */
export function markedEncoding([first, second, third]: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" | undefined {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  if (first === 0xfe && second === 0xff) return "utf-16be";
  return first === 0xef && second === 0xbb && third === 0xbf ? "utf-8" : undefined;
}

/** The encoding that a `Content-Type` header names. */
export const charsetOf = (contentType: string) => /charset\s*=\s*["']?([\w-]+)/i.exec(contentType)?.[1];

/** Servers send such labels as `none` and `binary`, which declare nothing. */
function knownEncoding(label: string | undefined): string | undefined {
  try {
    return new TextDecoder(label).encoding;
  } catch {
    return undefined;
  }
}

interface DecodeOptions {
  /** The encoding that the source claims. A byte-order mark overrides it, and the default is UTF-8. */
  declared?: string;
  /** Throws a `TypeError` for bytes that cannot be read. Otherwise they become U+FFFD. */
  fatal?: boolean;
}

/** The decoder for a text that starts with these bytes. It guesses nothing, and drops the byte-order mark. */
export function decoderFor(start: Uint8Array, { declared, fatal }: DecodeOptions = {}) {
  return new TextDecoder(markedEncoding(start) ?? knownEncoding(declared), { fatal });
}

/** Decodes the whole of a text, and leaves its line ends as they are. */
export function decode(bytes: Uint8Array, options?: DecodeOptions): string {
  const decoder = decoderFor(bytes, options);
  // Unless it is told that more may follow, Node 20 reads windows-1252 as Latin-1, which has no € and no curly quotes.
  return decoder.decode(bytes, { stream: true }) + decoder.decode();
}

/** Decodes a whole file or page, with `\n` between its lines. */
export function decodeText(bytes: Uint8Array, options?: DecodeOptions): string {
  return withLf(decode(bytes, options), { loneCr: true });
}

/**
 * Some exports leave a stray NUL in a text, and this drops it. `undefined` if the NULs are those of a binary file, which
 * has runs of them, or other bytes that no text has.
 */
export function withoutNuls(text: string): string | undefined {
  if (!text.includes("\0")) return text;
  // biome-ignore lint/suspicious/noControlCharactersInRegex: They are what is looked for.
  return /\0\0[^\0\s]|[\x01-\x08\uFFFD]|^\0+$/.test(text) ? undefined : text.replaceAll("\0", "");
}

export const isGarbled = (text: string) => text.includes("\uFFFD");

/** The one message about undecodable text, for people, logs and models alike. */
export const garbledMessage = en.attachment.garbled;

/** A line to put before a garbled text, so that a model knows that some of it is missing. Empty for any other text. */
export function garbledNote(text: string): string {
  return isGarbled(text) ? `[${garbledMessage("this text")}]\n` : "";
}
