// Which way a text reads, where scripts are mixed. The web app loads this file.
import type { RichText } from "./markdown/rich-text.js";

const RTL_SCRIPTS = "\\u0590-\\u08FF\\uFB1D-\\uFDFF\\uFE70-\\uFEFC";
const RTL = new RegExp(`[${RTL_SCRIPTS}]`);
const OPENS_RTL = new RegExp(`^[^\\p{L}${RTL_SCRIPTS}]*[${RTL_SCRIPTS}]`, "u");
/** An Arabic comma or question mark tells as much of a sentence's language as a word does. */
const WORD = /[\p{L}\p{M}\u200C]+|[،؟]/gu;
const NOT_PROSE = /```[\s\S]*?(?:```|$)|`[^`\n]*`|https?:\/\/\S+|(?<!\S)\/\w+/g;
const SAMPLE_CHARS = 20_000;

export const hasRightToLeft = (text: string) => RTL.test(text);

/** By most of its words, and not by the first, which is often a product's name. Code, commands and addresses do not count. */
export function directionOf(text: string): "ltr" | "rtl" {
  if (!hasRightToLeft(text)) return "ltr";
  const prose = text.slice(0, SAMPLE_CHARS).replace(NOT_PROSE, " ");
  const words = prose.match(WORD) ?? [];
  const share = words.filter(hasRightToLeft).length / words.length;
  // Persian and Arabic borrow far more Latin words than the other way round.
  return share > (OPENS_RTL.test(prose) ? 0.2 : 0.5) ? "rtl" : "ltr";
}

const LATIN_WORD = /(?:(?<![\p{L}\p{N}])(?<lead>[/.~@#$!-]{1,3}))?[A-Za-z](?:[!-~]*\w)?(?<tail>[+#]+)?/gu;

/** The Latin words, such as `/think` and `C++`, with a sign that right-to-left text would move to their other end. */
export function signedWordsIn(text: string): { start: number; end: number; leads: boolean; trails: boolean }[] {
  return [...text.matchAll(LATIN_WORD)].flatMap(({ 0: word, index: start, groups: { lead, tail } = {} }) =>
    lead || tail ? [{ start, end: start + word.length, leads: Boolean(lead), trails: Boolean(tail) }] : [],
  );
}

const LEFT_TO_RIGHT_MARK = "\u200E";
const RIGHT_TO_LEFT_MARK = "\u200F";

/**
 * A chat app lays out each line by its first letter. This adds the invisible marks that make it read a right-to-left text
 * properly. A line that is all Latin, such as a command to copy, is left as it is.
 */
export function withDirectionMarks(content: RichText): RichText {
  const { text, spans } = content;
  if (directionOf(text) === "ltr") return content;

  const marks: { at: number; mark: string }[] = [];
  for (const { 0: line, index } of text.matchAll(/.+/g)) {
    if (!hasRightToLeft(line)) continue;
    if (!OPENS_RTL.test(line)) marks.push({ at: index, mark: RIGHT_TO_LEFT_MARK });
    for (const { start, end, leads, trails } of signedWordsIn(line)) {
      if (leads) marks.push({ at: index + start, mark: LEFT_TO_RIGHT_MARK });
      if (trails) marks.push({ at: index + end, mark: LEFT_TO_RIGHT_MARK });
    }
  }

  const marked = marks.map(({ at, mark }, i) => text.slice(marks[i - 1]?.at ?? 0, at) + mark).join("");
  const marksBefore = (position: number) => marks.filter(({ at }) => at < position).length;
  return {
    text: marked + text.slice(marks.at(-1)?.at ?? 0),
    spans: spans.map((span) => ({
      ...span,
      start: span.start + marksBefore(span.start + 1),
      end: span.end + marksBefore(span.end),
    })),
  };
}
