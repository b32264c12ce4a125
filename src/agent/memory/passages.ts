import type { Steps } from "../../base/slices.js";
import { head } from "../../base/text.js";
import type { Passage } from "../../core/tool/memory.js";

const MAX_PASSAGE_CHARS = 500;

/** Cuts a note into runs of lines that are short enough to quote. A heading starts a new one. */
export function* passagesOf(path: string, note: string): Steps<Passage[]> {
  const passages: Passage[] = [];
  let isUnderHeading = false;

  for (const [i, line] of note.split("\n").entries()) {
    const isHeading = /^#{1,6} /.test(line);
    for (const piece of piecesOf(line)) {
      const last = passages.at(-1);
      const fits = last && last.text.length + piece.length < MAX_PASSAGE_CHARS;
      if (fits && (!isHeading || isUnderHeading)) last.text += `\n${piece}`;
      else if (piece.trim() !== "") passages.push({ path, line: i + 1, text: piece });
      yield;
    }
    if (line.trim() !== "") isUnderHeading = isHeading;
  }
  for (const passage of passages) {
    passage.text = passage.text.trimEnd();
    yield;
  }
  return passages;
}

/** A long line is cut between words, where it has any. */
function* piecesOf(line: string): Generator<string> {
  let rest = line;
  while (rest.length > MAX_PASSAGE_CHARS) {
    const most = head(rest, MAX_PASSAGE_CHARS);
    const piece = most.slice(0, most.search(/[\s。，、][^\s。，、]{0,100}$/) + 1) || most;
    yield piece;
    rest = rest.slice(piece.length);
  }
  yield rest;
}
