import { columnsOf } from "../columns.js";

type Alignment = "left" | "center" | "right" | null;

// Past this, padding every row to the longest cell makes a table harder to read, and many times larger.
const MAX_COLUMN_WIDTH = 40;

/** Lays a table out for a fixed-width font. The first row is the header. */
export function layOutTable(rows: string[][], alignments: Alignment[]): string {
  const widths = alignments.map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, Math.min(columnsOf(row[column] ?? ""), MAX_COLUMN_WIDTH)), 1),
  );
  const [header, ...body] = rows.map((row) =>
    row
      .map((cell, column) => pad(cell, widths[column] ?? 0, alignments[column] ?? null))
      .join(" | ")
      .trimEnd(),
  );
  return [header, widths.map((width) => "-".repeat(width)).join("-+-"), ...body].join("\n");
}

function pad(cell: string, width: number, alignment: Alignment): string {
  const spare = Math.max(0, width - columnsOf(cell));
  const before = alignment === "right" ? spare : alignment === "center" ? Math.floor(spare / 2) : 0;
  return " ".repeat(before) + cell + " ".repeat(spare - before);
}
