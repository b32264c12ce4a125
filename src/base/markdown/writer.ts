import type { RichText, Span, Style } from "./rich-text.js";

/** Builds rich text from left to right, keeping track of indentation and of the breaks between blocks. */
export class RichTextWriter {
  #text = "";
  readonly #spans: Span[] = [];
  /** Spans that start at the next character, wherever pending breaks and indentation put it. */
  #unstarted: Span[] = [];
  readonly #open: Style["kind"][] = [];
  #indent = "";
  #pendingBreaks = 0;
  #afterMarker = false;

  write(text: string): void {
    text.split("\n").forEach((line, i) => {
      if (i > 0) this.#pendingBreaks += 1;
      this.#put(line, this.#indent);
    });
  }

  /** Writes code as it is. Indenting it would spoil it for copying. */
  writeVerbatim(text: string): void {
    if (this.#afterMarker) this.#pendingBreaks = 1;
    this.#put(text, "");
  }

  /** Has at least this many line breaks come before whatever is written next. */
  separate(lineBreaks: number): void {
    if (this.#text !== "" && !this.#afterMarker) this.#pendingBreaks = Math.max(this.#pendingBreaks, lineBreaks);
  }

  /** A style inside itself adds nothing, and some platforms refuse it. */
  styled(style: Style, writeContent: () => void): void {
    if (this.#open.includes(style.kind)) {
      writeContent();
      return;
    }
    const span = { start: -1, end: -1, ...style };
    this.#unstarted.push(span);
    this.#open.push(style.kind);
    writeContent();
    this.#open.pop();
    if (span.start < 0) this.#unstarted.pop();
    span.end = this.#text.length;
  }

  listItem(marker: string, writeContent: () => void): void {
    const outer = this.#indent;
    this.#put(marker, outer);
    this.#afterMarker = true;
    this.#indent += " ".repeat(marker.length);
    writeContent();
    this.#afterMarker = false;
    this.#indent = outer;
  }

  finish(): RichText {
    return { text: this.#text, spans: this.#spans };
  }

  #put(text: string, indent: string): void {
    if (text === "") return;
    if (this.#pendingBreaks > 0) this.#text += "\n".repeat(this.#pendingBreaks) + indent;
    for (const span of this.#unstarted) {
      span.start = this.#text.length;
      this.#spans.push(span);
    }
    this.#text += text;
    this.#unstarted = [];
    this.#pendingBreaks = 0;
    this.#afterMarker = false;
  }
}
