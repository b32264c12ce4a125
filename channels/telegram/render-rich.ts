import { type Markup, type RichText, renderMarkup, type Span, type Table } from "natter/plugin-sdk";
import { withoutPings } from "./pings.js";
import { escapeHtml, html } from "./render.js";

const MAX_COLUMNS = 20;

/** The HTML of a rich message. `undefined` if it has no table or formula, and so needs none. */
export function renderRich(content: RichText): string | undefined {
  if (!content.spans.some((span) => drawn(span) !== undefined)) return undefined;
  return `<p>${renderMarkup(content, richHtml)}</p>`
    .replace(/<p>(?:<br>)+/g, "<p>")
    .replace(/(?:<br>){1,9}<\/p>/g, "</p>")
    .replaceAll("<p></p>", "");
}

/** As in a web page, text stands in paragraphs, and a line break or an indent has to be spelled out. */
const richHtml: Markup = {
  escape(text, within) {
    const escaped = html.escape(text, within);
    if (within.some(({ kind }) => kind === "pre")) return escaped;
    return escaped.replace(/\n( *)/g, (_, indent: string) => `<br>${"\u00a0".repeat(indent.length)}`);
  },
  wrap(span, content, within) {
    const written = drawn(span) ?? html.wrap(span, content, within);
    const isBlock = within.length === 0 && (span.kind === "pre" || span.kind === "quote");
    return isBlock ? `</p>${written}<p>` : written;
  },
};

function drawn(span: Span): string | undefined {
  if (span.kind !== "pre" && span.kind !== "code") return undefined;
  const tag = span.kind === "pre" ? "tg-math-block" : "tg-math";
  if (span.formula) return `<${tag}>${withoutPings(escapeHtml(span.formula))}</${tag}>`;
  return span.kind === "pre" && span.table && span.table.align.length <= MAX_COLUMNS ? tableOf(span.table) : undefined;
}

function tableOf({ rows, align }: Table): string {
  const lines = rows.map((row, i) => {
    const tag = i === 0 ? "th" : "td";
    return row.map((cell, j) => `<${tag} align="${align[j] ?? "left"}">${html.escape(cell, [])}</${tag}>`).join("");
  });
  return `<table bordered>${lines.map((cells) => `<tr>${cells}</tr>`).join("")}</table>`;
}
