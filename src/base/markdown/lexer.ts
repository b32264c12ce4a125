import { Lexer, Marked, type Token, type TokenizerExtension, type TokensList } from "marked";
import { lazily } from "../lazily.js";
import { readLoneSymbol } from "./tex-symbols.js";

// Models write TeX, whose backslashes, underscores and signs would all pass for Markdown. It is kept as code.
const MATH_BLOCK = /^ {0,3}(\$\$[^$]{1,4000}\$\$|\\\[[^`]{1,4000}?\\\])[ \t]*(?=\n|$)/;
const MATH_SPAN =
  /^(?:\$\$[^$`]{1,500}\$\$|\\\([^`]{1,500}?\\\)|\\\[ [^`]{1,500}? \\\]|\$(?![\s\d]*[\s,.])(?=[^$\n`]{0,200}[\\_^*])[^$\n`]{1,200}(?<!\s)\$(?!\w))/;

// Without spaces between words, CommonMark sees no bold in `**注意：**这是`.
const CJK_BOLD =
  /^\*\*(?!\s)(?=[^*\n]{0,200}[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}])([^*\n`]{1,200})(?<!\s)\*\*(?!\*)/u;

// In `**C:\temp\**` and `src\__init__.py`, a path's backslash would pass for an escape, and unbalance the marks.
const BOLD_FOLDER = /^\*\*([a-z]:(?:\\[^*\n`]{0,200})?\\)\*\*(?!\*)/i;
const DUNDER_IN_PATH = /^\\__[a-z]{1,40}__/i;

const LOOK_AHEAD = 500;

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
      const ahead = source.slice(0, LOOK_AHEAD);
      const next = /[$\\`*_[<\n]/.exec(ahead);
      if (next) return next[0] === "$" ? next.index : undefined;
      // Ending the text here has the lexer ask again, and it joins the parts. A cut at a space spoils no address.
      const space = ahead.lastIndexOf(" ");
      return source.length > LOOK_AHEAD ? (space > 0 ? space : LOOK_AHEAD) : undefined;
    },
    tokenizer(source) {
      const symbol = readLoneSymbol(source);
      if (symbol) return { type: "escape", ...symbol };
      const [raw] = MATH_SPAN.exec(source) ?? [];
      return raw ? { type: "codespan", raw, text: raw } : undefined;
    },
  },
  {
    name: "windowsPath",
    level: "inline",
    tokenizer(source) {
      const [raw, text] = BOLD_FOLDER.exec(source) ?? [];
      if (raw && text) return { type: "strong", raw, text, tokens: [{ type: "text", raw: text, text }] };
      const [name] = DUNDER_IN_PATH.exec(source) ?? [];
      return name ? { type: "text", raw: name, text: name } : undefined;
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

const MAX_DEPTH = 32;
// Each level reads its text once more. But a quote that steps back out is read twice at every level, which is exponential.
const MAX_READINGS = 2 * MAX_DEPTH;

// A table's short rows are filled out, so a wide header above many of them would make millions of cells from little text.
const SPARE_CELLS = 1000;

const MAX_LOOSE_MARKS = 1000;
const PLAIN_PAIR = /(\*\*?|__?|~~)(?=[\p{L}\p{N}])[^*_~]{1,200}(?<=[\p{L}\p{N}])\1/gu;

/** Whether emphasis would be slow to parse: for each unpaired mark, the lexer may search the whole paragraph. */
function hasManyUnpairedMarks(paragraph: string): boolean {
  if (paragraph.length <= MAX_LOOSE_MARKS) return false;
  return (paragraph.replace(PLAIN_PAIR, " ").match(/\*+|_+|~+/g)?.length ?? 0) > MAX_LOOSE_MARKS;
}

class BoundedLexer extends Lexer {
  #depth = 0;
  #allowance = 0;
  #cellsLeft = 0;

  override lex(source: string): TokensList {
    this.#allowance = MAX_READINGS * source.length;
    this.#cellsLeft = source.length + SPARE_CELLS;
    return super.lex(source);
  }

  /** The lexer calls this for each cell, and for each paragraph or heading. */
  override inline(source: string, tokens?: Token[]): Token[] {
    this.#cellsLeft -= 1;
    if (this.#cellsLeft < 0) throw new RangeError("The Markdown has too many table cells.");
    return super.inline(source, tokens);
  }

  override blockTokens(source: string, tokens?: Token[], isClipped?: boolean): Token[];
  override blockTokens(source: string, tokens?: TokensList, isClipped?: boolean): TokensList;
  override blockTokens(source: string, tokens?: Token[], isClipped?: boolean): Token[] {
    return this.#nested(source, () => super.blockTokens(source, tokens, isClipped));
  }

  override inlineTokens(source: string, tokens: Token[] = []): Token[] {
    if (!hasManyUnpairedMarks(source)) return this.#nested(source, () => super.inlineTokens(source, tokens));
    tokens.push({ type: "text", raw: source, text: source });
    return tokens;
  }

  #nested(source: string, read: () => Token[]): Token[] {
    this.#allowance -= source.length;
    if (this.#depth > MAX_DEPTH || this.#allowance < 0) throw new RangeError("The Markdown is nested too deeply.");
    this.#depth += 1;
    const tokens = read();
    this.#depth -= 1;
    return tokens;
  }
}

/** Throws if the text is nested too deeply, or has more table cells than characters. */
export function lex(markdown: string): Token[] {
  return new BoundedLexer(marked().defaults).lex(markdown);
}
