import { parseMarkdown } from "../../base/markdown/parse.js";
import { type Span, withAddress } from "../../base/markdown/rich-text.js";
import type { ChatMessage } from "../../server/api/shapes.js";
import { type Cell, cellsOf, type Look, type Row, splitLines, widthOf, wrap } from "./cells.js";

export type Shown = Pick<ChatMessage, "kind" | "text" | "markdown" | "code" | "footer" | "attachments">;

const STYLES: Record<Span["kind"], Look> = {
  bold: ["bold"],
  mention: ["bold"],
  heading: ["bold", "underline"],
  italic: ["italic"],
  strike: ["strike"],
  code: ["cyan"],
  pre: ["cyan"],
  quote: ["dim"],
  link: ["underline"],
};

/** The margins tell the kinds apart where there is no colour. */
const KINDS: Record<Shown["kind"], { margin: string; look: Look }> = {
  user: { margin: "› ", look: ["bold"] },
  answer: { margin: "", look: [] },
  file: { margin: "", look: [] },
  post: { margin: "", look: [] },
  thinking: { margin: "", look: ["dim"] },
  tool: { margin: "  ", look: ["dim"] },
  trace: { margin: "  ", look: ["dim"] },
  notice: { margin: "• ", look: ["yellow"] },
};

const QUOTE_BAR = cellsOf("│ ", "dim");
const LIST_MARKER = /^\s*(?:[•◦▪-]|\d+\.) /;

/** With `keepsCodeWhole`, the terminal is left to wrap an answer's code, so that a copy of it has no added line breaks. */
export function layOut(message: Shown, columns: number, { keepsCodeWhole = false } = {}): Row[] {
  const { kind, text, markdown, code, footer, attachments = [] } = message;
  const { margin, look } = KINDS[kind];
  const room = columns - margin.length;
  const literal = (part: string | undefined, look: Look, bar: Row = []) =>
    part ? splitLines(cellsOf(part, ...look)).flatMap((line) => wrapBeside(bar, bar, line, room)) : [];

  const rows = [
    ...literal(text, look),
    ...attachments.flatMap(({ name, mediaType }) => literal(`📎 ${name ?? mediaType ?? ""}`, look)),
    ...(markdown ? layOutMarkdown(markdown, look, room, keepsCodeWhole) : []),
    ...literal(code, kind === "tool" ? look : STYLES.pre, QUOTE_BAR),
    // A file's footer is its path, which is left whole so that it can be copied.
    ...(kind === "file" && footer ? splitLines(cellsOf(footer)) : literal(footer, ["dim"])),
  ];
  return rows.map((row, i) => [...cellsOf(i === 0 ? margin : " ".repeat(margin.length), ...look), ...row]);
}

function layOutMarkdown(markdown: string, look: Look, columns: number, keepsCodeWhole: boolean): Row[] {
  const { text, spans } = parseMarkdown(markdown);
  const spansOver = spanFinder(spans);
  let start = 0;

  return text.split("\n").flatMap((line) => {
    const end = start + line.length;
    const within = spansOver(start, end);
    const cells = styledCells(text, { start, end }, within, look);
    start = end + 1;

    const isIn = (kind: Span["kind"]) => within.some((span) => span.kind === kind);
    if (keepsCodeWhole && isIn("pre") && !isIn("quote")) return [cells];
    const bar = isIn("quote") ? QUOTE_BAR : [];
    const hanging = cellsOf(" ".repeat(Math.min(LIST_MARKER.exec(line)?.[0].length ?? 0, columns >> 1)));
    return wrapBeside(
      [...bar, ...cells.slice(0, hanging.length)],
      [...bar, ...hanging],
      cells.slice(hanging.length),
      columns,
    );
  });
}

function styledCells(text: string, line: { start: number; end: number }, spans: readonly Span[], look: Look): Cell[] {
  const edges = [...new Set([line, ...spans].flatMap(({ start, end }) => [start, end]))]
    .filter((edge) => edge >= line.start && edge <= line.end)
    .sort((a, b) => a - b);

  const spansOver = spanFinder(spans);
  return edges.slice(1).flatMap((to, i) => {
    const from = edges[i] ?? to;
    const around = spansOver(from, from);
    const addresses = around.map((span) => {
      if (span.kind !== "link" || span.end !== to) return "";
      const label = text.slice(span.start, span.end);
      return withAddress(label, span.href).slice(label.length).replaceAll("\n", "");
    });
    return [
      ...cellsOf(text.slice(from, to), ...look, ...around.flatMap(({ kind }) => STYLES[kind])),
      ...cellsOf(addresses.join(""), "dim"),
    ];
  });
}

/** Finds the spans over any position from `first` to `last`. It only moves forwards, so a whole text takes one pass. */
function spanFinder(spans: readonly Span[]): (first: number, last: number) => Span[] {
  let open: Span[] = [];
  let next = 0;
  return (first, last) => {
    const from = next;
    while ((spans[next]?.start ?? Number.POSITIVE_INFINITY) <= last) next += 1;
    open = [...open, ...spans.slice(from, next)].filter(({ end }) => end > first);
    return open;
  };
}

function wrapBeside(first: Row, later: Row, line: Row, columns: number): Row[] {
  return wrap(line, columns - widthOf(later)).map((row, i) => [...(i === 0 ? first : later), ...row]);
}
