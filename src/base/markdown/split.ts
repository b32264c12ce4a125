import { atOnce, type Steps } from "../slices.js";
import type { RichText, Span } from "./rich-text.js";

export interface Limits {
  /** The most UTF-16 units of visible text in one piece. */
  maxLength: number;
  /** Any further condition, such as the length once rendered. A piece that fails it is made smaller. */
  fits?(piece: RichText): boolean;
}

const SHRINK = 0.8;
const SEPARATORS = ["\n\n", "\n", " "];

let graphemes: Intl.Segmenter | undefined;

/**
 * Cuts at a paragraph, else a line, else a word, else a grapheme. A style that spans a cut goes on in the next piece.
 * Only the white space at a cut is dropped, and no piece is blank.
 */
export function splitRichText(content: RichText, limits: Limits): RichText[] {
  return atOnce(splitInSteps(content, limits));
}

/** As `splitRichText`, but it yields after each attempt at a piece. */
export function* splitInSteps({ text, spans }: RichText, { maxLength, fits = () => true }: Limits): Steps<RichText[]> {
  const pieces: RichText[] = [];
  /** The spans that began before `start` and go on past it, and the index of the first that begins later. */
  let carried: Span[] = [];
  let next = 0;

  const spansUpTo = (end: number) => {
    let last = next;
    while ((spans[last]?.start ?? end) < end) last += 1;
    return [...carried, ...spans.slice(next, last)];
  };

  for (let start = skipBlankLines(text, 0), room = maxLength; start < text.length; ) {
    // Text that needed small pieces usually goes on in the same way, so the room grows back by steps.
    room = Math.min(maxLength, 2 * room);
    let end = findCut(text, start, room);
    let piece = slice(text, spansUpTo(end), start, end);
    while (room > 1 && !fits(piece)) {
      yield;
      room = Math.max(1, Math.floor(Math.min(room, end - start) * SHRINK));
      end = findCut(text, start, room);
      piece = slice(text, spansUpTo(end), start, end);
    }
    if (piece.text !== "") pieces.push(piece);

    const used = spansUpTo(end);
    next += used.length - carried.length;
    carried = used.filter((span) => span.end > end);
    start = text[end - 1] === "\n" || text[end] === "\n" ? skipBlankLines(text, end) : end;
    yield;
  }
  return pieces;
}

/** Stops at the start of a line, so that its indentation survives. */
function skipBlankLines(text: string, from: number): number {
  const blank = /\s*\n/y;
  blank.lastIndex = from;
  return blank.test(text) ? blank.lastIndex : from;
}

function findCut(text: string, start: number, room: number): number {
  if (start + room >= text.length) return text.length;

  // Two units more show whether the character after the limit belongs to the one before it.
  const window = text.slice(start, start + room + 2);
  for (const separator of SEPARATORS) {
    const at = window.lastIndexOf(separator, room - (separator === " " ? 1 : 0));
    // A cut in the first third would make many tiny messages.
    if (at > room / 3) return start + (separator === " " ? graphemeStart(window, at + 1) : at);
  }

  const boundary = graphemeStart(window, room);
  if (boundary > 0) return start + boundary;
  // One grapheme is larger than a message. Keep at least its code points whole.
  const splitsPair = (window.codePointAt(room - 1) ?? 0) > 0xffff;
  return start + (splitsPair ? (room > 1 ? room - 1 : 2) : room);
}

function graphemeStart(text: string, index: number): number {
  if (/^[ -~]{2}$/.test(text.slice(index - 1, index + 1))) return index;
  graphemes ??= new Intl.Segmenter();
  return graphemes.segment(text).containing(index)?.index ?? index;
}

function slice(whole: string, spans: readonly Span[], start: number, end: number): RichText {
  const text = whole.slice(start, end).trimEnd();
  const clipped = spans.map((span) => ({
    ...(span.start < start || span.end > end ? asCut(span) : span),
    start: Math.max(0, span.start - start),
    end: Math.min(text.length, span.end - start),
  }));
  return { text, spans: clipped.filter((span) => span.start < span.end) };
}

/** Half a table or half a formula can be shown only as code. */
function asCut(span: Span): Span {
  if (span.kind === "pre") return { ...span, table: undefined, formula: undefined };
  return span.kind === "code" ? { ...span, formula: undefined } : span;
}
