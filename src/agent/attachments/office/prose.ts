import type { ExcerptWriter } from "../excerpt.js";
import { rowLine } from "./sheet.js";

const BULLET = "- ";

/** Lays out paragraphs and tables: a line for each paragraph and for each row. Either can be nested in the other. */
export class ProseWriter {
  readonly #out: ExcerptWriter;
  /** The paragraphs that are open, the innermost last. A text box or a footnote opens one within another. */
  readonly #paragraphs: { mark: string; label?: string; text: string }[] = [];
  /** The rows that are open, each with the paragraphs of its cells. */
  readonly #rows: string[][][] = [];
  #title: string | undefined;

  constructor(out: ExcerptWriter) {
    this.#out = out;
  }

  /** A line that is written only if some text follows it. */
  startSection(title: string): void {
    this.#title = title;
  }

  openParagraph(): void {
    this.#paragraphs.push({ mark: "", text: "" });
  }

  markAsHeading(level: number): void {
    this.#mark(`${"#".repeat(Math.min(level || 1, 6))} `);
  }

  markAsListItem(): void {
    this.#mark(BULLET);
  }

  /** The paragraph's automatic number, which takes the place of a bullet. */
  label(label: string | undefined): void {
    const paragraph = this.#paragraphs.at(-1);
    if (paragraph && label?.trim()) paragraph.label = `${label.trim()} `;
  }

  add(text: string): void {
    const paragraph = this.#paragraphs.at(-1);
    if (paragraph) paragraph.text += text;
  }

  closeParagraph(): void {
    const paragraph = this.#paragraphs.pop();
    if (!paragraph?.text.trim()) return;
    const { mark, label = "", text } = paragraph;
    this.#write((label && mark === BULLET ? "" : mark) + label + text.trim());
  }

  openRow(): void {
    this.#rows.push([]);
  }

  /** A merged cell is followed by empty ones, so that the columns after it keep their places. */
  openCell(): void {
    this.#rows.at(-1)?.push([]);
  }

  closeRow(): void {
    const line = rowLine(this.#rows.pop()?.map((paragraphs) => paragraphs.join("\n")) ?? []);
    if (line !== "") this.#write(line);
  }

  #mark(mark: string): void {
    const paragraph = this.#paragraphs.at(-1);
    if (paragraph) paragraph.mark ||= mark;
  }

  #write(text: string): void {
    const cell = this.#rows.at(-1)?.at(-1);
    if (cell) {
      cell.push(text);
      return;
    }
    if (this.#title) {
      this.#out.separate();
      this.#out.write(`[${this.#title}]`);
    }
    this.#title = undefined;
    this.#out.write(text);
  }
}
