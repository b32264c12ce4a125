/** For use in a scanner's pattern: what may open code, or an escaped backtick, which opens nothing. */
export const CODE_MARK = "\\\\`|`+|~{3,}";

export interface CodeExtent {
  /** Where scanning goes on: after the code, or after a mark that opens none. */
  end: number;
  /** False if no closing mark follows, so that more text could change the outcome. */
  settled: boolean;
}

/**
 * Follows the code span or fence that a `CODE_MARK` match opens. As in CommonMark, an unclosed fence runs to the end
 * and an unclosed span is plain text. `origin` is a position that counts as the start of a line.
 */
export function skipCode(text: string, start: number, mark: string, origin = 0): CodeExtent {
  const afterMark = start + mark.length;
  if (mark.startsWith("\\")) return { end: afterMark, settled: true };
  if (opensFence(text, start, mark, origin)) return skipFence(text, afterMark, mark);
  return mark.startsWith("`") ? skipSpan(text, afterMark, mark) : { end: afterMark, settled: true };
}

function opensFence(text: string, start: number, mark: string, origin: number): boolean {
  if (mark.length < 3) return false;

  let before = start;
  while (before > origin && (text[before - 1] === " " || text[before - 1] === "\t")) before -= 1;
  if (before > origin && text[before - 1] !== "\n") return false;

  const backtickOnLine = /[^\n`]*`/y;
  backtickOnLine.lastIndex = start + mark.length;
  return mark.startsWith("~") || !backtickOnLine.test(text);
}

function skipFence(text: string, from: number, mark: string): CodeExtent {
  const closing = new RegExp(`\\n[ \\t]*${mark[0]}{${mark.length},}[ \\t]*(?=\\r?\\n|$)`, "g");
  closing.lastIndex = from;
  return closing.test(text) ? { end: closing.lastIndex, settled: true } : { end: text.length, settled: false };
}

function skipSpan(text: string, from: number, mark: string): CodeExtent {
  // Chat apps let three backticks in mid-line open a block, so only shorter spans end with their paragraph.
  const next = mark.length < 3 ? /`+|\n[ \t\r]*\n/g : /`+/g;
  next.lastIndex = from;
  for (let found = next.exec(text); found; found = next.exec(text)) {
    if (found[0] === mark) return { end: next.lastIndex, settled: true };
    if (found[0].startsWith("\n")) return { end: from, settled: true };
  }
  return { end: from, settled: false };
}
