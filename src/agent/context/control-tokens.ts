import { CODE_MARK, skipCode } from "../../base/markdown/code.js";

export const SILENCE = "NO_REPLY";

const SCANNER = new RegExp(
  `(?<code>${CODE_MARK})|\\[\\[ *reply_to(?:_current| *: *(?<id>[^\\s\\]]{1,64})) *\\]\\][ \\t]*`,
  "gi",
);
const decorated = (token: string) => `[*_\`]{0,3}${token}[*_\`]{0,3}\\.?[*_\`]{0,3}`;
const ONLY_SILENCE = new RegExp(`^${decorated(SILENCE)}$`);
// At an edge only the bare token counts: in backticks or with a full stop, it is part of a sentence about it.
const SILENCE_AT_EDGE = new RegExp(`^\\s*${SILENCE}\\s+|(?<=\\s)${SILENCE}$`, "g");
const ALL_IS_WELL = decorated(`(?:HEARTBEAT_OK|${SILENCE})`);
const ALL_IS_WELL_AT_EDGE = new RegExp(`^${ALL_IS_WELL}(?!\\w)[!:,]?|(?<!\\w)${ALL_IS_WELL}!?$`, "g");

export interface ParsedAnswer {
  /** Empty if the model chose silence. */
  text: string;
  /** `current` stands for the message being answered. */
  replyTo?: "current" | { id: string };
}

/** Takes out of an answer the tokens by which a model directs its delivery. */
export function readControlTokens(answer: string): ParsedAnswer {
  const { text, replyTo } = readReplyTags(answer);
  return { text: ONLY_SILENCE.test(text.trim()) ? "" : text.replace(SILENCE_AT_EDGE, "").trimEnd(), replyTo };
}

/** The token that `readControlTokens` reads as this target. */
export function replyTag(replyTo: NonNullable<ParsedAnswer["replyTo"]>): string {
  return replyTo === "current" ? "[[reply_to_current]]" : `[[reply_to:${replyTo.id}]]`;
}

/** The alert in a heartbeat's answer. Empty if the model said that all is well, and little besides. */
export function readHeartbeatAnswer(answer: string, ackMaxChars: number): string {
  const text = readReplyTags(answer).text.trim();
  const rest = text.replace(ALL_IS_WELL_AT_EDGE, "").trim();
  return rest !== text && rest.length <= ackMaxChars ? "" : rest;
}

function readReplyTags(answer: string): ParsedAnswer {
  let text = "";
  let position = 0;
  let replyTo: ParsedAnswer["replyTo"];

  const scanner = new RegExp(SCANNER);
  for (let match = answer.includes("[[") ? scanner.exec(answer) : null; match; match = scanner.exec(answer)) {
    const { code, id } = match.groups ?? {};
    if (code) {
      scanner.lastIndex = skipCode(answer, match.index, code, position).end;
      continue;
    }
    text += answer.slice(position, match.index);
    position = scanner.lastIndex;
    replyTo ??= id ? { id } : "current";
  }

  return { text: (text + answer.slice(position)).trimEnd(), replyTo };
}

/** For an answer that is still arriving: also holds back an ending that could grow into a token. */
export function withoutControlTokensSoFar(answer: string): string {
  const { text } = readControlTokens(answer);
  const tail = text.slice(-100);
  const unfinishedTag = /\[(?:\[[^\]\n]*\]?)?$/.exec(tail)?.[0];
  const lastWord = /(?<!\S)[*_`]*([A-Z_]*)$/.exec(tail);
  const unfinishedSilence = lastWord && SILENCE.startsWith(lastWord[1] ?? "") ? lastWord[0] : "";
  return text.slice(0, text.length - (unfinishedTag ?? unfinishedSilence).length).trimEnd();
}

/** Whether an answer has words, or else chooses silence. A reply tag alone is neither. */
export function hasSubstance(answer: string): boolean {
  return readControlTokens(answer).text.trim() !== "" || answer.includes(SILENCE);
}
