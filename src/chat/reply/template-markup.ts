// A server that does not parse its model's chat template passes the template's markup on as text.

import { CODE_MARK, skipCode } from "../../base/markdown/code.js";

interface Block {
  holds: "call" | "thought";
  opens: RegExp;
  /** A block that never closes runs to the end. */
  closes: RegExp;
}

const CALL_TAG = "(?:\\w{1,16}:|｜DSML｜)?(?:tool_calls?|tool_use|tool_response|function_calls?|TOOLCALL)";
/** What follows the tag in a call, and not in a sentence about the tag. */
const CALL_BODY = "\\s{0,40}(?:[{[<`]|[\\w.-]{0,64}(?:[<({\\n]|$))";

const BLOCKS: Block[] = [
  // Qwen, Hermes, GLM, MiniMax and DeepSeek. A result in the answer is one that the model made up.
  { holds: "call", opens: new RegExp(`<${CALL_TAG}>(?=${CALL_BODY})`), closes: new RegExp(`</${CALL_TAG}>`) },
  { holds: "call", opens: /<function=/, closes: /<\/function>/ },
  { holds: "call", opens: /<invoke name=/, closes: /<\/invoke>/ },
  // DeepSeek, Kimi, Gemma, Granite, Phi and Liquid
  {
    holds: "call",
    opens: /<[|｜]tool[_▁]calls?(?:[_▁]section)?(?:[_▁](?:begin|start))?[|｜]?>/,
    closes: /<[|｜]tool[_▁]calls?(?:[_▁]section)?[_▁]end[|｜]>|<tool_call\|>|<\|\/tool_calls?\|>/,
  },
  // Mistral, Llama, and LM Studio's own format
  { holds: "call", opens: /\[TOOL_CALLS\]|<\|python_tag\|>/, closes: /<\/s>|<\|eo[mt]_id\|>/ },
  { holds: "call", opens: /\[TOOL_REQUEST\]/, closes: /\[END_TOOL_REQUEST\]/ },
  // Harmony, which gpt-oss writes: with its tokens, and as a server leaves it that drops them
  { holds: "call", opens: /<\|(?:start|channel)\|>\w{0,16} to=/, closes: /<\|(?:call|end)\|>/ },
  { holds: "thought", opens: /<\|channel\|> ?analysis/, closes: /<\|end\|>|(?=<\|(?:start|channel)\|>)/ },
  { holds: "call", opens: /assistant(?:commentary|analysis) to=/, closes: /assistantfinal/ },
  {
    holds: "thought",
    opens: /^analysis(?=[\s\S]*assistant(?:final|commentary|analysis))/,
    closes: /assistantfinal|(?=assistant(?:commentary|analysis) to=)/,
  },
  // Gemma and Magistral
  { holds: "thought", opens: /<\|channel>(?:thought)?/, closes: /<channel\|>/ },
  { holds: "thought", opens: /\[THINK\]/, closes: /\[\/THINK\]/ },
];

/** Tokens that stand alone, with the name of the role or channel that follows some. */
const TOKEN = [
  /<\|(?:start|channel|constrain)\|>\w{0,16}(?: (?:to?)?$)?/,
  /(?:<\|im_start\|>|<\|start_header_id\|>|<start_of_turn>|<\|turn>)[a-z]{0,9}\n?/,
  /<[|｜][\w▁]{1,40}[|｜]>|<(?:turn|channel|tool_call)\|>|<end_of_turn>|<eos>|\[\/?INST\]/,
  new RegExp(`(?<=[\\n>}])</${CALL_TAG}>|</s>(?<!<s>[^<]{0,500}</s>)(?=\\s*$)`),
]
  .map(({ source }) => source)
  .join("|");

const ANY_TOKEN = new RegExp(TOKEN, "g");
const SCANNER = new RegExp(
  [CODE_MARK, ...BLOCKS.map(({ opens }) => opens.source), TOKEN].map((source) => `(${source})`).join("|"),
  "g",
);
const MAY_HAVE_MARKUP = /[<[]|^analysis| to=/;

/** An ending that more text could turn into markup. */
const UNFINISHED = /(?:<(?:[/|｜\w▁:]{0,48}|invoke [a-z]{0,4})|\[\/?[A-Z_]{0,20})$/;
/** How Harmony starts without its tokens, until its answer does, and how a call starts that has no markup at all. */
const UNDECIDED = /^analysis[A-Z](?![\s\S]*assistantfinal)|^\s*\{\s*(?:"name"|"?[a-z]{0,4}$)/;

export interface Unmarked {
  text: string;
  thoughts: string[];
  /** Whether a tool call was taken out. */
  hadCall: boolean;
}

/** Takes a template's tool calls, private channels and control tokens out of a text. Code stays as it is. */
export function withoutTemplateMarkup(written: string): Unmarked {
  const result: Unmarked = { text: "", thoughts: [], hadCall: false };
  let position = 0;

  const scanner = new RegExp(SCANNER);
  for (let match = MAY_HAVE_MARKUP.test(written) ? scanner.exec(written) : null; match; match = scanner.exec(written)) {
    const [, code, ...openings] = match;
    if (code) {
      scanner.lastIndex = skipCode(written, match.index, code, position).end;
      continue;
    }
    result.text += written.slice(position, match.index);

    const block = BLOCKS[openings.findIndex(Boolean)];
    if (block) {
      const rest = written.slice(scanner.lastIndex);
      const close = block.closes.exec(rest);
      if (block.holds === "call") result.hadCall = true;
      else result.thoughts.push(rest.slice(0, close?.index).replace(ANY_TOKEN, ""));
      scanner.lastIndex += close ? close.index + close[0].length : rest.length;
    }
    position = scanner.lastIndex;
  }
  return { ...result, text: result.text + written.slice(position) };
}

/** For a text that is still arriving: also holds back whatever could yet turn out to be markup. */
export function withoutTemplateMarkupSoFar(written: string): Unmarked {
  if (UNDECIDED.test(written)) return { text: "", thoughts: [], hadCall: false };
  const tail = written.slice(-100);
  return withoutTemplateMarkup(written.slice(0, written.length - tail.length) + tail.replace(UNFINISHED, ""));
}
