/** The start of a text, with no half of a surrogate pair at its end. */
export function head(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : text.slice(0, maxLength).replace(/[\uD800-\uDBFF]$/, "");
}

export function clip(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${head(text, maxLength - 1)}…`;
}

export function clipLine(text: string, maxLength: number): string {
  // The text may be a whole web page, so no more of it is read than shows.
  let line = "";
  for (const [word] of text.matchAll(/\S+/g)) {
    line += line === "" ? word : ` ${word}`;
    if (line.length > maxLength) break;
  }
  return clip(line, maxLength);
}
