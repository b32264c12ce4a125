// Llama, Phi and Qwen write a call as JSON with no markup around it. Only a tool's name tells it from an answer.

import { CODE_MARK, skipCode } from "../../base/markdown/code.js";

const OPENING = String.raw`(?:(?:functools)?\[\s{0,40})?\{\s{0,40}`;
/** The keys that may come before the name, in the shapes of OpenAI's API. */
const WRAPPING = String.raw`(?:"(?:type|id)": ?"[\w-]{1,64}",\s*|"function": ?\{\s*|"tool_calls": ?\[\s*\{\s*){0,4}`;
const CALL = String.raw`${OPENING}${WRAPPING}"name": ?"(?<name>[\w.-]{1,64})",\s*"(?:arguments|parameters)"`;
const POSSIBLE_CALL = `${OPENING}(?:"(?:name|type|id|function|tool_calls|arguments|parameters)"|"?[a-z_]{0,10}$)`;

/** The text before the first call of a tool, or `undefined` if it has none. */
export function beforeBareCall(text: string, isTool: (name: string) => boolean): string | undefined {
  for (const { index, groups } of matchesOutsideCode(text, CALL)) {
    if (isTool(groups?.name ?? "")) return text.slice(0, index).trimEnd();
  }
  return undefined;
}

/** For a text that is still arriving: the part before any JSON that starts as a call does. */
export function beforePossibleCall(text: string): string {
  const [first] = matchesOutsideCode(text, POSSIBLE_CALL);
  return text.slice(0, first?.index);
}

function* matchesOutsideCode(text: string, pattern: string): Generator<RegExpExecArray> {
  if (!text.includes("{")) return;
  const scanner = new RegExp(`(?<code>${CODE_MARK})|${pattern}`, "g");
  for (let match = scanner.exec(text); match; match = scanner.exec(text)) {
    if (match.groups?.code) scanner.lastIndex = skipCode(text, match.index, match.groups.code).end;
    else yield match;
  }
}
