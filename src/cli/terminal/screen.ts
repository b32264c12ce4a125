import type { Writable } from "node:stream";
import { clip, paint, type Row, widthOf } from "./cells.js";

export type Output = Writable & { columns?: number; rows?: number };

/** The rows at the bottom that are drawn again and again, and where in them the cursor is. */
export interface Frame {
  rows: readonly Row[];
  cursor: { row: number; column: number };
}

const EMPTY: Frame = { rows: [], cursor: { row: 0, column: 0 } };
const PASTE_MARKS = { on: "\x1b[?2004h", off: "\x1b[?2004l" };
// Where a terminal takes a character for wider than we do, a row must still be one row.
const WRAPPING = { on: "\x1b[?7h", off: "\x1b[?7l" };
const CURSOR = { on: "\x1b[?25h", off: "\x1b[?25l" };

const up = (rows: number) => (rows > 0 ? `\x1b[${rows}A` : "");

/** Keeps a frame below the conversation, which scrolls into the terminal's own history. */
export class Screen {
  readonly #output: Output;
  readonly #hasColor: boolean;
  #drawn = EMPTY;

  constructor(output: Output, hasColor: boolean) {
    this.#output = output;
    this.#hasColor = hasColor;
  }

  /** The last column stays free for the cursor. */
  get size(): { columns: number; rows: number } {
    return { columns: Math.max(this.#width - 1, 4), rows: this.#output.rows || 24 };
  }

  get #width(): number {
    return this.#output.columns || 80;
  }

  open(): void {
    this.#output.write(PASTE_MARKS.on);
  }

  /** `finished` goes above the frame, for good. */
  draw(frame: Frame, finished: readonly Row[] = []): void {
    const { cursor } = frame;
    const rows = frame.rows.map((row) => clip(row, this.size.columns));
    const painted = (row: Row) => paint(row, this.#hasColor);

    this.#output.write(
      [
        CURSOR.off,
        this.#erase(),
        finished.map((row) => `${painted(row)}\r\n`).join(""),
        WRAPPING.off + rows.map(painted).join("\r\n") + WRAPPING.on,
        `${up(rows.length - 1 - cursor.row)}\x1b[${cursor.column + 1}G`,
        CURSOR.on,
      ].join(""),
    );
    this.#drawn = { rows, cursor };
  }

  clear(): void {
    this.#output.write("\x1b[H\x1b[2J");
    this.#drawn = EMPTY;
  }

  close(): void {
    this.draw(EMPTY);
    this.#output.write(PASTE_MARKS.off);
  }

  /** A window that has been made narrower has folded the rows that no longer fit. */
  #erase(): string {
    const { rows, cursor } = this.#drawn;
    const above = rows.slice(0, cursor.row).reduce((sum, row) => sum + (Math.ceil(widthOf(row) / this.#width) || 1), 0);
    // Not in one go from the first column: at the top of the screen, tmux would keep a copy of each frame.
    return `${up(above + Math.floor(cursor.column / this.#width))}\r\x1b[K\x1b[C\x1b[J\r`;
  }
}
