/** The start of a text, with no half of a surrogate pair at its end. */
export function head(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : text.slice(0, maxLength).replace(/[\uD800-\uDBFF]$/, "");
}

export function clip(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${head(text, maxLength - 1)}…`;
}

/**
 * Puts a text on one line, and ends it with "…" if it has to be cut.
 *
 * @example
 * clipLine("The printer\nis broken", 14); // "The printer i…"
 */
export function clipLine(text: string, maxLength: number): string {
  // The text may be a whole web page, so no more of it is read than shows.
  let line = "";
  for (const [word] of text.matchAll(/\S+/g)) {
    line += line === "" ? word : ` ${word}`;
    if (line.length > maxLength) break;
  }
  return clip(line, maxLength);
}

const CONTROL_CHARACTERS = /[^\P{Cc}\n\t]|[\u2028-\u202E\u2066-\u2069]/gu;

/** A model or a file must not be able to send the terminal commands, or to reorder what it shows. */
export const inert = (text: string) => text.replace(CONTROL_CHARACTERS, "");

/** For printing what a stranger wrote, which must not be able to fake a line either. */
export const printable = (text: string) => text.replace(CONTROL_CHARACTERS, "\n").replace(/[\n\t]+/g, " ");
