import { CODE_MARK, skipCode } from "../../base/markdown/code.js";
import { isHarmony, type Unmarked, withoutTemplateMarkup, withoutTemplateMarkupSoFar } from "./template-markup.js";

const TAG = "<(?<closing>/?)[ \\t]*(?:[\\w-]{1,32}:)?(?:think|thinking|thought)(?:\\s[^<>]{0,200}?)?(?<empty>/?)>";
const ANY_TAG = new RegExp(TAG, "gi");
const SCANNER = new RegExp(`(?<code>${CODE_MARK})|${TAG}`, "gi");
/** The end of a text that more could turn into a tag, or into a longer run of backticks. */
const UNFINISHED =
  /(?:<\/?[ \t]*(?:[\w-]{1,32}:)?(?:[\w-]{0,32}|(?:think|thinking|thought)(?:\s[^<>]{0,201}|\/))|`+[ \t]*)$/i;
const LOOK_BACK = 400;

export interface Separated {
  answer: string;
  reasoning: string;
  /** Whether a closing tag came with no opening one. */
  hadOrphanClose: boolean;
  /** Whether a tool call was written as text, in the answer or in place of one. It has been taken out. */
  hadCall: boolean;
}

/**
 * Parts a model's whole output into its answer and the reasoning that it put between tags.
 * `isLast` says that nothing else will be sent, so that reasoning which never closes has to serve as the answer.
 */
export function separateReasoning(output: string, { isLast }: { isLast: boolean }): Separated {
  let result = scan(output, "whole");
  // A stray backtick in the reasoning can pair with one in the answer, and hide the closing tag between them.
  if (result.unclosed !== undefined) result = scan(output, "code only in answer");

  const { answer, thoughts, unclosed = "", hadOrphanClose } = result;
  if (isLast && answer.trim() === "") return tidy(withoutTemplateMarkup(unclosed), thoughts, hadOrphanClose);
  return tidy(withoutTemplateMarkup(answer), [...thoughts, unclosed], hadOrphanClose);
}

/** As `separateReasoning`, for output that is still arriving. The answer stops before anything that could yet be reasoning. */
export function separateReasoningSoFar(output: string): Separated {
  const tail = output.slice(-LOOK_BACK);
  const settled = output.slice(0, output.length - tail.length) + tail.replace(UNFINISHED, "");
  const { answer, thoughts, unclosed = "", hadOrphanClose } = scan(settled, "so far");
  return tidy(withoutTemplateMarkupSoFar(answer), [...thoughts, unclosed], hadOrphanClose);
}

function scan(text: string, mode: "whole" | "code only in answer" | "so far") {
  const thoughts: string[] = [];
  let answer = "";
  let thought = "";
  let depth = 0;
  let position = 0;
  let end = text.length;
  let hadOrphanClose = false;

  const visibleEnd = text.replace(ANY_TAG, (tag) => " ".repeat(tag.length)).trimEnd().length;
  const scanner = new RegExp(SCANNER);
  const mayHaveTags = text.includes("<") && !isHarmony(text);
  for (let match = mayHaveTags ? scanner.exec(text) : null; match; match = scanner.exec(text)) {
    const { code, closing, empty } = match.groups ?? {};
    if (code) {
      if (depth > 0 && mode === "code only in answer") continue;
      const extent = skipCode(text, match.index, code, position);
      scanner.lastIndex = extent.end;
      if (mode !== "so far" || !mayChange(text, match.index, extent)) continue;
      end = nextTag(text, match.index);
      break;
    }

    if (depth > 0) thought += text.slice(position, match.index);
    else answer += text.slice(position, match.index);
    position = scanner.lastIndex;

    if (empty) continue;
    if (!closing) depth += 1;
    else if (depth > 0) {
      depth -= 1;
      if (depth > 0) continue;
      thoughts.push(thought);
      thought = "";
    } else if (mode === "so far" || position < visibleEnd) {
      thoughts.push(answer);
      answer = "";
      hadOrphanClose = true;
    }
  }

  const rest = text.slice(position, end);
  return depth > 0
    ? { answer, thoughts, unclosed: thought + rest, hadOrphanClose }
    : { answer: answer + rest, thoughts, hadOrphanClose };
}

/** An open span may yet close, and a fence is not sure to be one until its first line has ended. */
function mayChange(text: string, start: number, extent: { end: number; settled: boolean }): boolean {
  const isOpenFence = extent.end === text.length && text.includes("\n", start);
  return !extent.settled && !isOpenFence;
}

function nextTag(text: string, from: number): number {
  const found = text.slice(from).search(ANY_TAG);
  return found < 0 ? text.length : from + found;
}

function tidy(answer: Unmarked, tagged: string[], hadOrphanTag: boolean): Separated {
  const thoughts = [...tagged, ...answer.thoughts].map(withoutTemplateMarkup);
  const reasoning = thoughts.map(({ text }) => text.trim()).filter(Boolean);
  // Indentation after a line break may be code.
  const trimmed = answer.text.replace(/^\s*\n|^ {1,3}(?! )/, "").trimEnd();
  const hadCall = answer.hadCall || (trimmed === "" && thoughts.some((thought) => thought.hadCall));
  const hadOrphanClose = hadOrphanTag || answer.hadOrphanClose === true;
  return { answer: trimmed, reasoning: reasoning.join("\n\n"), hadOrphanClose, hadCall };
}
