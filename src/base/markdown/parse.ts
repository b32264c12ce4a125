import { decodeHTMLStrict } from "entities/decode";
import type { MarkedToken, Token, Tokens } from "marked";
import { lex } from "./lexer.js";
import { plainText, type RichText, renderPlainText, withAddress } from "./rich-text.js";
import { layOutTable } from "./table.js";
import { isPathSeparator, MAX_PATH_LENGTH } from "./windows-path.js";
import { RichTextWriter } from "./writer.js";

// Other schemes can mention a user or open an app. A longer address might not fit in a message with its label.
const LINKABLE = /^(https?:\/\/|mailto:)\S{1,1000}$/i;

// A model often links to a file that it made, by a path that means nothing to the reader.
const FILE_ADDRESS =
  /^(?:file|sandbox|attachment|computer):|^vscode:\/\/file\/|^(?:[a-z]:)?[^:?#]*\.[a-z]\w{0,7}(?::\d+|#[\w-]+)?$/i;
// These lead somewhere only from a page.
const RELATIVE_ADDRESS = /^(?:#|\.{0,2}\/|~\/|[a-z]:\\|[\w-]+\/[\w/-]*$|data:\w+\/)/i;
// Telegram drops a link to a host with no dot, such as localhost, and leaves its label with no address.
const DOTLESS_HOST = /^https?:\/\/[^./]+(?:\/|$)/i;
const ENDS_IN_BRACKETS = /(?:\([^()]*\)|\[[^[\]]*\])$/;
const SITE_WITHOUT_SCHEME = /^(?:www\.|\/\/|[\w.@-]+\.(?:com|org|net|edu|gov|io|dev)$|\w[\w.-]*\.[a-z]{2,}\/)/i;

/** Reads a model's Markdown. Whatever has no meaning in a chat, raw HTML for one, stays as it was written. */
export function parseMarkdown(markdown: string): RichText {
  const out = new RichTextWriter();
  try {
    writeBlocks(out, lex(markdown), 2);
  } catch {
    // Past the lexer's limits. The text must still arrive.
    return plainText(markdown);
  }
  return out.finish();
}

/** Our extensions make only the lexer's own kinds of token, which its types cannot know. */
export function own(tokens: Token[]): MarkedToken[] {
  return tokens.filter((_token): _token is MarkedToken => true);
}

function writeBlocks(out: RichTextWriter, tokens: Token[], lineBreaks: number): void {
  let previous: MarkedToken | undefined;
  for (const token of own(tokens)) {
    if (token.type === "space" || token.type === "checkbox") continue;
    if (previous) out.separate(previous.type === "def" && token.type === "def" ? 1 : lineBreaks);
    writeBlock(out, token);
    previous = token;
  }
}

function writeBlock(out: RichTextWriter, token: MarkedToken): void {
  switch (token.type) {
    case "paragraph":
    case "text":
      writeInline(out, token.tokens ?? [token]);
      break;
    case "heading":
      out.styled({ kind: "heading" }, () => writeInline(out, token.tokens));
      break;
    case "blockquote":
      out.styled({ kind: "quote" }, () => writeBlocks(out, token.tokens, 2));
      break;
    case "code": {
      const language = /^[\w+#.-]{1,32}(?!\S)/.exec(token.lang ?? "")?.[0];
      out.styled({ kind: "pre", language, formula: formulaIn(token) }, () => out.writeVerbatim(token.text.trimEnd()));
      break;
    }
    case "table":
      writeTable(out, token);
      break;
    case "list":
      writeList(out, token);
      break;
    case "hr":
      out.write("⸻");
      break;
    default:
      out.write(token.raw.trimEnd());
  }
}

/** The lexer keeps TeX as code. Real code has backticks or an indent before it. */
function formulaIn({ raw }: Tokens.Code | Tokens.Codespan): string | undefined {
  return /^ {0,3}(?:\$\$?|\\[[(])(.+?)(?:\$\$?|\\[\])])$/s.exec(raw.trimEnd())?.[1]?.trim();
}

function writeList(out: RichTextWriter, { items, ordered, loose }: Tokens.List): void {
  const lineBreaks = loose ? 2 : 1;
  // Numbers can be facts, such as years or ranks. Only a list that is all ones is renumbered.
  const written = items.map(({ raw }) => /\d+/.exec(raw)?.[0] ?? "");
  const numbers = written.every((number) => number === "1") ? written.map((_, i) => i + 1) : written;

  items.forEach((item, i) => {
    const box = item.task ? (item.checked ? "☑ " : "☐ ") : "";
    if (i > 0) out.separate(lineBreaks);
    out.listItem(ordered ? `${numbers[i]}. ${box}` : box || "• ", () => writeBlocks(out, item.tokens, lineBreaks));
  });
}

function writeTable(out: RichTextWriter, { header, rows, align, raw }: Tokens.Table): void {
  // The lexer drops the cells of a row that has more than the header, as when code in a cell holds a pipe.
  const cellsIn = (line: string) =>
    line
      .trim()
      .replace(/^\||\|$/g, "")
      .split(/(?<!\\)\|/).length;
  const overflows = raw.split("\n").some((line) => cellsIn(line) > header.length);

  const cells = [header, ...rows].map((row) =>
    row.map(({ tokens }) => renderPlainText(parseInline(tokens)).replace(/<br ?\/?>/gi, " ")),
  );
  const table = overflows ? undefined : { rows: cells, align };
  out.styled({ kind: "pre", table }, () => out.writeVerbatim(overflows ? raw.trimEnd() : layOutTable(cells, align)));
}

export function parseInline(tokens: Token[]): RichText {
  const out = new RichTextWriter();
  writeInline(out, tokens);
  return out.finish();
}

/** Each escape splits a path into two more tokens. */
const PATH_TOKENS = 16;

const EMPHASIS = { em: "italic", strong: "bold", del: "strike" } as const;

function writeInline(out: RichTextWriter, tokens: Token[]): void {
  own(tokens).forEach((token, i) => {
    switch (token.type) {
      case "text":
        out.write(token.escaped ? token.raw : decodeEntities(token.raw));
        break;
      case "escape":
        out.write(isInPath(tokens, i) ? token.raw : token.text);
        break;
      case "br":
        out.write(isInPath(tokens, i) ? "\\\n" : "\n");
        break;
      case "checkbox":
        break;
      case "codespan":
        out.styled({ kind: "code", formula: formulaIn(token) }, () => out.write(token.text));
        break;
      case "em":
      case "strong":
      case "del":
        if (isNotEmphasis(token, tokens[i - 1]?.raw ?? "", tokens[i + 1]?.raw ?? "")) out.write(token.raw);
        else out.styled({ kind: EMPHASIS[token.type] }, () => writeInline(out, token.tokens));
        break;
      case "link":
      case "image":
        writeLink(out, token, tokens[i - 1]?.raw ?? "");
        break;
      default:
        out.write(token.raw);
    }
  });
}

/** Whether the token at `i` is an escape or a line break only because a path has a backslash there. */
function isInPath(tokens: Token[], i: number): boolean {
  const written = (from: number, to: number) =>
    tokens
      .slice(Math.max(0, from), to)
      .map(({ raw }) => raw.slice(-MAX_PATH_LENGTH))
      .join("");
  const after = (tokens[i]?.raw ?? "") + (tokens[i + 1]?.raw.slice(0, MAX_PATH_LENGTH) ?? "");
  return (
    /^\\(?!\( ?\\)/.test(after) && isPathSeparator(written(i - PATH_TOKENS, i).slice(-MAX_PATH_LENGTH), after.slice(1))
  );
}

/** CommonMark sees emphasis in `2*3*4`, `x**2 + y**2`, `COUNT(*), SUM(*)`, `*.js,*.ts` and `__init__`. People do not. */
function isNotEmphasis({ raw }: Tokens.Em | Tokens.Strong | Tokens.Del, before: string, after: string): boolean {
  if (raw.startsWith("~")) return !raw.startsWith("~~");
  if (raw.startsWith("_")) return /^__[a-z]\w*__$/i.test(raw);

  const [previous, next] = [before.slice(-1), after.slice(0, 1)];
  const joinsOperands = /[A-Za-z\p{sc=Greek}\p{N})\]]/u.test(previous) && /[A-Za-z\p{sc=Greek}\p{N}([]/u.test(next);
  const startsInsideCode = /^\*+[)\]]|^\*+[./].*[/,]\*+$/.test(raw);
  return joinsOperands || startsInsideCode;
}

function writeLink(out: RichTextWriter, token: Tokens.Link | Tokens.Image, before: string): void {
  // Platforms link a bare address themselves.
  if (token.type === "link" && token.autolink) {
    const { href, text } = token;
    // They may take a closing bracket for punctuation, though.
    if (LINKABLE.test(href) && ENDS_IN_BRACKETS.test(href)) out.styled({ kind: "link", href }, () => out.write(text));
    else out.write(LINKABLE.test(href) ? text : token.raw);
    return;
  }

  const href = decodeEntities(token.href);
  // In `handlers[0](event.data)` there is no link at all.
  const isLocal = FILE_ADDRESS.test(href) || RELATIVE_ADDRESS.test(href);
  const isToFile = isLocal && !SITE_WITHOUT_SCHEME.test(href) && !/[\w\])]/.test(before.slice(-1));
  if (isToFile && token.text.trim()) writeInline(out, token.tokens);
  else if (isToFile && href.startsWith("data:")) out.write(`${href.split(/[;,]/)[0]}…`);
  else if (isToFile) out.write(href.split(/[/\\]/).at(-1) ?? "");
  else if (!LINKABLE.test(href)) out.write(token.raw);
  else if (DOTLESS_HOST.test(href)) out.write(withAddress(renderPlainText(parseInline(token.tokens)) || href, href));
  else out.styled({ kind: "link", href }, () => (token.text.trim() ? writeInline(out, token.tokens) : out.write(href)));
}

/** Markdown is stricter than HTML about what counts as an entity. */
function decodeEntities(text: string): string {
  return text.replace(/&(?:#\d{1,7}|#x[\da-f]{1,6}|[a-z\d]{2,32});/gi, (entity) => decodeHTMLStrict(entity));
}
