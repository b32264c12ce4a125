import type { types } from "@slack/bolt";
import type { OutboundMessage, RichText, Table } from "natter/plugin-sdk";
import { blocksOf } from "./render.js";

const MAX_ROWS = 100;
const MAX_COLUMNS = 20;

export const hasTable = ({ content }: OutboundMessage) => Boolean(content && blocksWithTable(content));

/** The blocks of a text, with its first table as Slack's own. Others stay code, as a message may be refused a second. */
export function blocksWithTable(content: RichText): types.KnownBlock[] | undefined {
  const { text, spans } = content;
  for (const span of spans) {
    if (span.kind !== "pre" || !span.table || !fits(span.table)) continue;
    if (spans.some(({ kind, start, end }) => kind === "quote" && start <= span.start && span.end <= end)) continue;

    const rest = text.slice(span.end).replace(/^\n+/, "");
    const before = blocksBetween(content, 0, text.slice(0, span.start).trimEnd().length);
    return [...before, blockOf(span.table), ...blocksBetween(content, text.length - rest.length, text.length)];
  }
  return undefined;
}

const fits = ({ rows, align }: Table) => rows.length <= MAX_ROWS && align.length <= MAX_COLUMNS;

function blockOf({ rows, align }: Table): types.TableBlock {
  return {
    type: "table",
    // A cell cannot be empty.
    rows: rows.map((row) => row.map((cell) => ({ type: "raw_text", text: cell || " " }))),
    column_settings: align.map((side) => ({ align: side ?? "left", is_wrapped: true })),
  };
}

function blocksBetween({ text, spans }: RichText, from: number, to: number): types.RichTextBlock[] {
  if (from === to) return [];
  const moved = spans.map((span) => ({
    ...span,
    start: Math.max(span.start, from) - from,
    end: Math.min(span.end, to) - from,
  }));
  return blocksOf({ text: text.slice(from, to), spans: moved.filter(({ start, end }) => start < end) });
}
