import { charactersOf, characterWidth } from "../../base/columns.js";
import { inert } from "../../base/text.js";

/** The terminal's own numbers for styles. */
const SGR = { bold: 1, dim: 2, italic: 3, underline: 4, strike: 9, red: 31, green: 32, yellow: 33, cyan: 36 };

export type Look = readonly (keyof typeof SGR)[];

/** One character as a reader sees it. All that is drawn is made of these, and they hold no control character. */
export interface Cell {
  text: string;
  width: number;
  look: Look;
}

export type Row = readonly Cell[];

export function cellsOf(text: string, ...look: Look): Cell[] {
  const characters = charactersOf(inert(text).replaceAll("\t", "    "));
  return characters.map((text) => ({ text, look, width: characterWidth(text) }));
}

export const widthOf = (row: Row) => row.reduce((sum, { width }) => sum + width, 0);

export function splitLines(cells: Row): Row[] {
  const lines: Cell[][] = [[]];
  for (const cell of cells) {
    if (cell.text === "\n") lines.push([]);
    else lines.at(-1)?.push(cell);
  }
  return lines;
}

/** Breaks a line after a space where it can, and anywhere else where it must. No cell is dropped. */
export function wrap(line: Row, columns: number): Row[] {
  const rows: Row[] = [];
  let row: Cell[] = [];
  let used = 0;
  for (const cell of line) {
    while (used + cell.width > columns && row.length > 0) {
      const cut = row.findLastIndex(({ text }) => text === " ") + 1 || row.length;
      rows.push(row.slice(0, cut));
      row = row.slice(cut);
      used = widthOf(row);
    }
    row.push(cell);
    used += cell.width;
  }
  return [...rows, row];
}

export function clip(row: Row, columns: number): Row {
  if (widthOf(row) <= columns) return row;
  let used = 0;
  const kept = row.filter(({ width }) => {
    used += width;
    return used < columns;
  });
  return [...kept, ...cellsOf("…", "dim")];
}

export function paint(row: Row, hasColor: boolean): string {
  let painted = "";
  let current = "";
  for (const { text, look } of row) {
    const codes = hasColor ? look.map((name) => `;${SGR[name]}`).join("") : "";
    painted += codes === current ? text : `\x1b[0${codes}m${text}`;
    current = codes;
  }
  return current ? `${painted}\x1b[0m` : painted;
}
