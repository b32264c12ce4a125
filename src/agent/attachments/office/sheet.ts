import type { ExcerptWriter } from "../excerpt.js";

/** As many as Excel and LibreOffice have. */
export const MAX_COLUMNS = 16_384;
/** A longer run of empty rows becomes one line that counts them. */
const MAX_EMPTY_LINES = 10;

/** A row is one line with tabs between its cells, so a cell with a tab or a line break is quoted, as JSON. */
export function rowLine(cells: readonly string[]): string {
  const shown = cells.slice(0, cells.findLastIndex((cell) => cell !== "") + 1);
  return shown.map((cell) => (/[\t\n\r]/.test(cell) ? JSON.stringify(cell) : cell)).join("\t");
}

const columnName = (index: number): string =>
  (index < 26 ? "" : columnName(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));

const count = (number: number, noun: string) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/**
 * Lays out one sheet as it shows. Empty rows and cells keep their places, up to the last that has something in it.
 * Whatever is hidden is left out, and a line says so.
 */
export class SheetWriter {
  readonly #out: ExcerptWriter;
  readonly #hiddenColumns = new Set<number>();
  readonly #leftOutColumns = new Set<number>();
  #emptyRows = 0;
  #hiddenRows = 0;

  constructor(out: ExcerptWriter, name: string) {
    this.#out = out;
    out.startSheet(name, { isHidden: false });
  }

  /** Columns count from 0, and `end` is the first that is not meant. */
  hideColumns(start: number, end: number): void {
    for (let column = Math.max(0, start); column < Math.min(end, MAX_COLUMNS); column += 1) {
      this.#hiddenColumns.add(column);
    }
  }

  addEmptyRows(times: number): void {
    this.#emptyRows += times;
  }

  /** `cells` has those that hold something, by column. `show` is called only for a row that is wanted. */
  addRow<Cell>(
    cells: ReadonlyMap<number, Cell>,
    { show, isHidden, times = 1 }: { show(cell: Cell): string; isHidden: boolean; times?: number },
  ): void {
    if (isHidden) this.#hiddenRows += cells.size > 0 ? times : 0;
    else if (cells.size === 0) this.addEmptyRows(times);
    else {
      for (const column of cells.keys()) if (this.#hiddenColumns.has(column)) this.#leftOutColumns.add(column);
      this.#writeGap();
      this.#out.repeat(() => this.#lineOf(cells, show), times);
    }
  }

  end(): void {
    this.#emptyRows = 0;
    this.#writeGap();
    const names = [...this.#leftOutColumns].sort((a, b) => a - b).map(columnName);
    if (names.length > 0) this.#out.write(`[Hidden columns: ${names.join(", ")}]`);
  }

  #writeGap(): void {
    if (this.#hiddenRows > 0) this.#out.write(`[${count(this.#hiddenRows, "hidden row")}]`);
    if (this.#emptyRows > MAX_EMPTY_LINES) this.#out.write(`[${count(this.#emptyRows, "empty row")}]`);
    else this.#out.repeat(() => "", this.#emptyRows);
    this.#emptyRows = 0;
    this.#hiddenRows = 0;
  }

  #lineOf<Cell>(cells: ReadonlyMap<number, Cell>, show: (cell: Cell) => string): string {
    const texts: string[] = [];
    for (const [column, cell] of cells) texts[column] = show(cell);
    return rowLine(Array.from(texts, (text = "") => text).filter((_, column) => !this.#hiddenColumns.has(column)));
  }
}
