// A server that does not parse its model's chat template passes the template's markup on as text.

import { CODE_MARK, skipCode } from "../../base/markdown/code.js";
import { beforePossibleCall } from "./bare-calls.js";

interface Block {
  holds: "call" | "thought";
  opens: RegExp;
  /** A block that never closes runs to the end. */
  closes: RegExp;
}

const DSML = "[|｜]{1,2}DSML[|｜]{1,2}";
const CALL_TAG = `(?:[a-z]{1,16}[:_]|${DSML})?(?:tool_(?:calls?|use|code|response)|function[_-]?calls?|TOOL_?CALL)`;
const ATTRIBUTES = '(?: \\w{1,16}="[^"<>\\n]{0,64}"){0,3}';
/** What follows the tag in a call, and not in a sentence about the tag. */
const CALL_BODY = "(?=\\s{0,40}(?:[{[<`]|$|\\w[\\w.-]{0,64}(?:[<([=]|\\n\\s{0,40}[<`]|\\s{0,40}(?:\\{|$))))";

const beforeCall = ({ source }: RegExp) => new RegExp(`(?:${source})${CALL_BODY}`);

const BLOCKS: Block[] = [
  // Qwen, Hermes, GLM, MiniMax and DeepSeek. A result in the answer is one that the model made up.
  { holds: "call", opens: beforeCall(new RegExp(`<${CALL_TAG}${ATTRIBUTES}>`)), closes: new RegExp(`</${CALL_TAG}>`) },
  { holds: "call", opens: /<function(?: name)?=/, closes: /<\/function>/ },
  { holds: "call", opens: /<(?:tools|function)>(?=\s{0,40}\[?\{)/, closes: /<\/(?:tools|function)>/ },
  { holds: "call", opens: new RegExp(`<(?:${DSML})?invoke name=`), closes: new RegExp(`</(?:${DSML})?invoke>`) },
  // DeepSeek, Kimi, Gemma, Granite, Phi and Liquid
  {
    holds: "call",
    opens: /<[|｜]tool[_▁]calls?(?:[_▁]section)?(?:[_▁](?:begin|start))?[|｜]?>/,
    closes: /<[|｜]tool[_▁]calls?(?:[_▁]section)?[_▁]end[|｜]>|<tool_call\|>|<\|\/tool_calls?\|>/,
  },
  // Command, InternLM, Apertus and FunctionGemma
  {
    holds: "call",
    opens: /<\|(?:START_ACTION|action_start|tools_prefix)\|>|<start_function_call>/,
    closes: /<\|(?:END_ACTION|action_end|tools_suffix)\|>|<end_function_call>/,
  },
  // Mistral, Llama, MiniMax, and LM Studio's own format
  { holds: "call", opens: beforeCall(/\[TOOL_CALLS\]|<\|python_tag\|>/), closes: /<\/s>|<\|eo[mt]_id\|>/ },
  { holds: "call", opens: beforeCall(/\[TOOL_(?:CALL|REQUEST)\]/), closes: /\[(?:\/TOOL_CALL|END_TOOL_REQUEST)\]/ },
  // Harmony, which gpt-oss writes: with its tokens, and as a server leaves it that drops them
  {
    holds: "call",
    opens: /<\|(?:start|channel|constrain)\|>\w{0,16} to=|(?<![^\n]) ?(?:commentary )?to=functions\./,
    closes: /<\|(?:call|end)\|>/,
  },
  {
    holds: "thought",
    opens: /<\|channel\|> ?analysis|^\s*analysis(?=<\|message\|>)/,
    closes: /(?<!`)(?:<\|end\|>|(?=<\|(?:start|channel)\|>))/,
  },
  { holds: "call", opens: /assistant(?:commentary|analysis) to=/, closes: /assistantfinal/ },
  {
    holds: "thought",
    opens: /^\s*(?:assistantanalysis(?! to=)|analysis(?=[\s\S]*assistant(?:final|commentary|analysis)))/,
    closes: /assistantfinal|(?=assistant(?:commentary|analysis) to=)/,
  },
  // Gemma, MedGemma, Magistral and Kimi
  { holds: "thought", opens: /(?:<\|channel>|<unused94>)(?:thought)?/, closes: /<channel\|>|<unused95>/ },
  { holds: "thought", opens: /(?<! )\[THINK\]|\[THINK\](?![ .,])|◁think▷/, closes: /\[\/THINK\]|◁\/think▷/ },
  // Command, OpenThinker, Apertus and Solar
  {
    holds: "thought",
    opens: /<\|(?:START_THINKING|begin_of_thought|inner_prefix)\|>|^<\|think\|>/,
    closes: /<\|(?:END_THINKING|end_of_thought|inner_suffix|end)\|>/,
  },
];

/** Ends reasoning that the template opened in the prompt, so that the output has no opening for it. */
const ORPHAN_CLOSE = /<\|end\|>(?=<\|start\|>assistant<\|channel\|>)|(?<! )\[\/THINK\]|<channel\|>|◁\/think▷/;

/** Tokens that stand alone, with the name of the role or channel that follows some. */
const TOKEN = [
  /<\|(?:start|channel|constrain)\|>\w{0,16}(?: (?:to?)?$| (?=<\|))?|^assistantfinal/,
  /(?:<\|(?:im_start|im_assistant|start_header_id|start_of_role|begin)\|>|<start_of_turn>|<\|turn>)[a-z]{0,9}\n?/,
  /<[|｜]\/?[\w▁]{1,40}[|｜]>|<(?:turn|channel|tool_call)\|>|<\/?(?:start|end)_of_turn>|\[\/?INST\]/,
  /<(?:seed:)?[be]os>|<pad>|<unused\d{1,4}>|<SPECIAL_\d{1,4}>|\[\|endofturn\|\]/,
  new RegExp(`(?<=[\\n>}])</${CALL_TAG}>|</s>(?<!<s>[^<]{0,500}</s>)(?=(?:</s>){0,9}\\s*$)`),
]
  .map(({ source }) => source)
  .join("|");

const ANY_TOKEN = new RegExp(TOKEN, "g");
const SCANNER = new RegExp(
  [CODE_MARK, ORPHAN_CLOSE.source, ...BLOCKS.map(({ opens }) => opens.source), TOKEN]
    .map((source) => `(${source})`)
    .join("|"),
  "g",
);
const MAY_HAVE_MARKUP = /[<[◁]|^\s*(?:analysis|assistant)|to=/;
const JSON_STRING = String.raw`"(?:[^"\\\n]|\\.)*"?`;

/** An ending that more text could turn into markup. */
const UNFINISHED =
  /(?:<(?:[/|｜\w▁:-]{1,48}(?: \w{0,16}(?:=[^<>\n]{0,80})?)?)?|<(?:tools|function)>\s*\[?|\[\/?[A-Z_]{0,20}|\[\|[a-z]{0,9}\|?|◁[/a-z]{0,6})$/;
/** How Harmony starts without its tokens, until its answer does. */
const UNDECIDED = /^\s*analysis[^\s.,:;<](?![\s\S]*assistantfinal)/;
const LOOK_BACK = 200;

export interface Unmarked {
  text: string;
  thoughts: string[];
  /** Whether a tool call was taken out. */
  hadCall: boolean;
  /** Whether reasoning ended that had no opening. */
  hadOrphanClose?: boolean;
}

/** Harmony has channels for its reasoning, so a reasoning tag in it is only text. */
export const isHarmony = (written: string) => /^\s*(?:<\|start\|>assistant)?<\|channel\|>analysis/.test(written);

/** Takes a template's tool calls, private channels and control tokens out of a text. Code stays as it is. */
export function withoutTemplateMarkup(written: string): Unmarked {
  const result: Unmarked = { text: "", thoughts: [], hadCall: false };
  let position = 0;

  const scanner = new RegExp(SCANNER);
  for (let match = MAY_HAVE_MARKUP.test(written) ? scanner.exec(written) : null; match; match = scanner.exec(written)) {
    const [, code, orphanClose, ...openings] = match;
    if (code) {
      scanner.lastIndex = skipCode(written, match.index, code, position).end;
      continue;
    }
    const before = written.slice(position, match.index);
    if (orphanClose && position === 0 && before.trim()) {
      result.thoughts.push(before);
      result.hadOrphanClose = true;
    } else result.text += before;

    const block = BLOCKS[openings.findIndex(Boolean)];
    if (block) {
      const rest = written.slice(scanner.lastIndex);
      const close = closeOf(block, rest);
      if (block.holds === "call") result.hadCall = true;
      else result.thoughts.push(rest.slice(0, close?.index).replace(ANY_TOKEN, ""));
      scanner.lastIndex += close ? close.index + close[0].length : rest.length;
    }
    position = scanner.lastIndex;
  }
  return { ...result, text: result.text + written.slice(position) };
}

/** A call's arguments may quote the tag that closes it. */
function closeOf({ holds, closes }: Block, rest: string): RegExpExecArray | undefined {
  if (holds !== "call" || !/^\s*[{[]/.test(rest)) return closes.exec(rest) ?? undefined;
  for (const found of rest.matchAll(new RegExp(`${JSON_STRING}|(${closes.source})`, "g"))) if (found[1]) return found;
  return undefined;
}

/** For a text that is still arriving: also holds back whatever could yet turn out to be markup. */
export function withoutTemplateMarkupSoFar(written: string): Unmarked {
  if (UNDECIDED.test(written)) return { text: "", thoughts: [], hadCall: false };
  const tail = written.slice(-LOOK_BACK);
  const unmarked = withoutTemplateMarkup(written.slice(0, written.length - tail.length) + tail.replace(UNFINISHED, ""));
  return { ...unmarked, text: beforePossibleCall(unmarked.text) };
}
