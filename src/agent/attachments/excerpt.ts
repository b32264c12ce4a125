import { clipLine } from "../../base/text.js";

const MAX_SHEETS_LISTED = 50;
const MAX_NAME_LENGTH = 40;

/** The part of a document's text that is wanted. */
export interface Window {
  /** From 1. */
  fromLine: number;
  maxChars: number;
}

export interface Excerpt {
  /** Whole lines. If more follow, it is longer than the window's `maxChars`. */
  text: string;
  /** Of a workbook that was read from its first line: how many lines it has, and where each sheet starts. */
  outline?: string;
}

/** Takes a document's text line by line, and keeps only the lines of one window. */
export class ExcerptWriter {
  readonly #window: Window;
  readonly #sheets: string[] = [];
  #text = "";
  #lineCount = 0;

  constructor(window: Window) {
    this.#window = window;
  }

  get isFull(): boolean {
    // The last line end is not part of the excerpt.
    return this.#text.length > this.#window.maxChars + 1;
  }

  /** Whether a reader may stop. The outline of a workbook takes all of it. */
  get isDone(): boolean {
    return this.isFull && !this.#hasOutline;
  }

  get #hasOutline(): boolean {
    return this.#sheets.length > 0 && this.#window.fromLine === 1;
  }

  write(text: string): void {
    for (const line of text.split(/\r\n?|\n/)) this.repeat(() => line, 1);
  }

  /** Adds one line many times. It is built only if it falls within the window. */
  repeat(line: () => string, times: number): void {
    const first = Math.max(this.#lineCount + 1, this.#window.fromLine);
    this.#lineCount += times;
    for (let number = first; number <= this.#lineCount && !this.isFull; number += 1) this.#text += `${line()}\n`;
  }

  /** Adds an empty line, unless the document is only beginning. */
  separate(): void {
    if (this.#lineCount > 0) this.write("");
  }

  startSheet(name: string, { isHidden }: { isHidden: boolean }): void {
    const quoted = JSON.stringify(clipLine(name, MAX_NAME_LENGTH));
    this.separate();
    this.write(`[Sheet ${quoted}${isHidden ? " is hidden" : ""}]`);
    if (this.#sheets.length < MAX_SHEETS_LISTED) this.#sheets.push(`${quoted} at line ${this.#lineCount}`);
  }

  excerpt(): Excerpt {
    const outline = `It reads as ${this.#lineCount} lines. Sheets: ${this.#sheets.join(", ")}.`;
    return { text: this.#text.slice(0, -1), outline: this.#hasOutline ? outline : undefined };
  }
}
