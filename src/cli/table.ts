/** Lines up rows of cells. The columns from `numbersFrom` on are set to the right. */
export function formatTable(rows: readonly (readonly string[])[], numbersFrom = Infinity): string {
  const widths = (rows[0] ?? []).map((_, i) => rows.reduce((most, row) => Math.max(most, row[i]?.length ?? 0), 0));
  const pad = (cell: string, i: number) => cell[i < numbersFrom ? "padEnd" : "padStart"](widths[i] ?? 0);
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}
