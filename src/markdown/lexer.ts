import { Marked, type Token, type TokenizerExtension } from "marked";
import { lazily } from "../runtime/lazily.js";

// Models write TeX, whose backslashes, underscores and signs would all pass for Markdown. It is kept as code.
const MATH_BLOCK = /^ {0,3}(\$\$[^$]{1,4000}\$\$|\\\[[^`]{1,4000}?\\\])[ \t]*(?=\n|$)/;
const MATH_SPAN =
  /^(?:\$\$[^$`]{1,500}\$\$|\\\([^`]{1,500}?\\\)|\\\[ [^`]{1,500}? \\\]|\$(?![\s\d]*[\s,.])(?=[^$\n`]{0,200}[\\_^*])[^$\n`]{1,200}(?<!\s)\$(?!\w))/;

// Without spaces between words, CommonMark sees no bold in `**注意：**这是`.
const CJK_BOLD =
  /^\*\*(?!\s)(?=[^*\n]{0,200}[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}])([^*\n`]{1,200})(?<!\s)\*\*(?!\*)/u;

/** The lexer asks at every token, so each `start` looks no further than where that token would end anyway. */
const extensions: TokenizerExtension[] = [
  {
    name: "mathBlock",
    level: "block",
    start(source) {
      const next = /\n\s*\n|\n {0,3}(\$\$|\\\[)/.exec(source);
      return next?.[1] ? next.index + 1 : undefined;
    },
    tokenizer(source) {
      const [raw, text] = MATH_BLOCK.exec(source) ?? [];
      return raw && text ? { type: "code", raw, text } : undefined;
    },
  },
  {
    name: "mathSpan",
    level: "inline",
    start(source) {
      const next = /[$\\`*_[<\n]/.exec(source);
      return next?.[0] === "$" ? next.index : undefined;
    },
    tokenizer(source) {
      const [raw] = MATH_SPAN.exec(source) ?? [];
      return raw ? { type: "codespan", raw, text: raw } : undefined;
    },
  },
  {
    name: "cjkBold",
    level: "inline",
    tokenizer(source) {
      const [raw, text] = CJK_BOLD.exec(source) ?? [];
      return raw && text ? { type: "strong", raw, text, tokens: this.lexer.inlineTokens(text) } : undefined;
    },
  },
];

// In a chat, a line of = or - under text is far more often a sum or a rule than a heading.
const marked = lazily(() => new Marked({ gfm: true, extensions, tokenizer: { lheading: () => undefined } }));

export function lex(markdown: string): Token[] {
  return marked().lexer(markdown);
}
