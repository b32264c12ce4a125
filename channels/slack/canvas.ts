import { convert } from "html-to-text";

const MAX_HTML_CHARS = 1_000_000;
const HEADINGS = ["h1", "h2", "h3"];

/** The words of a canvas, which Slack gives out only as HTML of its own making. */
export function canvasText(html: string): string {
  const ticked = html.replace(/<li\s[^<>]*\bchecked\b[^<>]*>/g, "$&[x] ");
  return convert(ticked, {
    wordwrap: false,
    limits: { maxInputLength: MAX_HTML_CHARS },
    selectors: [
      ...HEADINGS.map((selector) => ({ selector, options: { uppercase: false } })),
      { selector: "lnk", format: "anchor" },
      { selector: "img", format: "skip" },
      { selector: "table", format: "dataTable", options: { uppercaseHeaderCells: false } },
    ],
  });
}
