export type Style =
  | { kind: "bold" | "italic" | "strike" | "quote" | "heading" }
  /** `formula` is the TeX that it holds, without its delimiters. */
  | { kind: "code"; formula?: string }
  | { kind: "link"; href: string }
  /** A name that pings the person with this id. No Markdown makes one, and only a format with `mentions` meets it. */
  | { kind: "mention"; id: string }
  /** `table` and `formula` are for a platform that can draw them. A block that is cut in two has neither. */
  | { kind: "pre"; language?: string; table?: Table; formula?: string };

/**
 * The cells of a Markdown table, for a platform that can show one.
 *
 * @example
 * const table: Table = { rows: [["Item", "Price"], ["Toner", "$40"]], align: [null, "right"] };
 */
export interface Table {
  /** In plain text. The first row is the header. */
  rows: string[][];
  /** For each column. */
  align: ("left" | "center" | "right" | null)[];
}

/** A style over `text.slice(start, end)`. */
export type Span = Style & { start: number; end: number };

/**
 * What a reader sees, and how it is styled. Spans nest and never overlap; they are listed by start, outer first.
 * Lists and tables are already laid out in `text`, so a channel has only the styles to translate.
 */
export interface RichText {
  text: string;
  spans: readonly Span[];
}

export interface Markup {
  /** Escapes text, so that none of it is read as markup. `within` holds the styles around it, outermost first. */
  escape(text: string, within: readonly Span[]): string;
  wrap(style: Span, content: string, within: readonly Span[]): string;
}

export function plainText(text: string): RichText {
  return { text, spans: [] };
}

/** Writes rich text in a platform's markup. */
export function renderMarkup({ text, spans }: RichText, { escape: escapeText, wrap }: Markup): string {
  let next = 0;

  const render = (start: number, end: number, within: readonly Span[]): string => {
    let output = "";
    let position = start;
    for (let span = spans[next]; span && span.start < end; span = spans[next]) {
      next += 1;
      if (span.start > position) output += escapeText(text.slice(position, span.start), within);
      output += wrap(span, render(span.start, span.end, [...within, span]), within);
      position = span.end;
    }
    return position < end ? output + escapeText(text.slice(position, end), within) : output;
  };

  return render(0, text.length, []);
}

/** For a platform with no markup. A link keeps its address, in brackets. */
export function renderPlainText(content: RichText): string {
  return renderMarkup(content, {
    escape: (text) => text,
    wrap: (style, text) => (style.kind === "link" ? withAddress(text, style.href) : text),
  });
}

export function withAddress(label: string, href: string): string {
  return label === href ? label : `${label} (${href})`;
}
