// Markdown becomes nodes and never HTML, so nothing in it can run or be fetched. An image becomes a link.
import type { Token, Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";
import { directionOf, hasRightToLeft } from "../../src/base/direction.js";
import { lex } from "../../src/base/markdown/lexer.js";
import { own, parseInline } from "../../src/base/markdown/parse.js";
import type { Span } from "../../src/base/markdown/rich-text.js";
import { Code } from "./code.js";
import { withLatinKept } from "./directed.js";

const TAGS = {
  bold: "strong",
  italic: "em",
  strike: "s",
  code: "code",
  quote: "q",
  heading: "b",
  mention: "b",
  pre: "code",
};
const ADDRESS = /(https?:\/\/[^\s<>"]*[^\s<>"'.,;:!?)\]،؟])/;

export function Markdown({ source }: { source: string }) {
  const content = useMemo(() => {
    try {
      return blocks(lex(source), directionOf(source));
    } catch {
      // Nested deeply enough, Markdown overflows the stack.
      return <p>{source}</p>;
    }
  }, [source]);
  return <div class="prose">{content}</div>;
}

type Direction = ReturnType<typeof directionOf>;

/** A block follows the whole text, unless it is a passage in a language that reads the other way. */
function directionOfBlock({ type, raw }: Token, whole: Direction): Direction {
  if (whole === "ltr") return directionOf(raw);
  return hasRightToLeft(raw) || type === "list" || type === "table" || type === "heading" ? "rtl" : "ltr";
}

/** Only the outermost blocks are given the direction of the `whole`. What they hold follows them. */
function blocks(tokens: Token[], whole?: Direction): ComponentChildren {
  return own(tokens).map((token) => {
    const dir = whole && directionOfBlock(token, whole);
    switch (token.type) {
      case "space":
      case "checkbox":
      case "def":
        return null;
      case "paragraph":
      case "text":
        return <p dir={dir}>{inline(token.tokens ?? [token])}</p>;
      case "heading":
        return h(token.depth < 3 ? "h2" : "h3", { dir }, inline(token.tokens));
      case "blockquote":
        return <blockquote dir={dir}>{blocks(token.tokens)}</blockquote>;
      case "code":
        return <Code text={token.text} />;
      case "list":
        return h(token.ordered ? "ol" : "ul", { dir }, token.items.map(item));
      case "table":
        return table(token, dir);
      case "hr":
        return <hr />;
      default:
        return <p dir={dir}>{token.raw.trimEnd()}</p>;
    }
  });
}

function item({ raw, task, checked, tokens }: Tokens.ListItem) {
  // Numbers can be facts, such as years. Only ones are left to be counted.
  const written = Number.parseInt(raw, 10);
  const box = checked ? "☑" : "☐";
  return (
    <li value={written === 0 || written > 1 ? written : undefined} data-box={task ? box : undefined}>
      {blocks(tokens)}
    </li>
  );
}

function table({ header, rows }: Tokens.Table, dir?: Direction) {
  const row = (cells: Tokens.TableCell[]) => (
    <tr>{cells.map((cell) => h(cell.header ? "th" : "td", { "data-align": cell.align }, inline(cell.tokens)))}</tr>
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a wide table scrolls, by keyboard too
    <table dir={dir} tabIndex={0}>
      <thead>{row(header)}</thead>
      <tbody>{rows.map(row)}</tbody>
    </table>
  );
}

function inline(tokens: Token[]): ComponentChildren {
  const { text, spans } = parseInline(tokens);
  const waiting = [...spans];

  function between(start: number, end: number, isLiteral: boolean): ComponentChildren[] {
    const words = (from: number, to: number) => (isLiteral ? text.slice(from, to) : linked(text.slice(from, to)));
    const nodes = [];
    let position = start;
    for (let span = waiting[0]; span && span.start < end; span = waiting[0]) {
      waiting.shift();
      const content = between(span.start, span.end, isLiteral || span.kind === "link" || span.kind === "code");
      nodes.push(words(position, span.start), styled(span, content));
      position = span.end;
    }
    return [...nodes, words(position, end)];
  }
  return between(0, text.length, false);
}

const styled = (span: Span, content: ComponentChildren) =>
  span.kind === "link" ? link(span.href, content) : h(TAGS[span.kind], null, content);

const linked = (text: string) =>
  text.split(ADDRESS).map((part, i) => (i % 2 ? link(part, <bdi>{part}</bdi>) : withLatinKept(part)));

const link = (href: string, label: ComponentChildren) => (
  <a href={href} title={href} target="_blank" rel="noreferrer">
    {label}
  </a>
);
