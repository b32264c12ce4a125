import type { ExcerptWriter } from "../excerpt.js";
import { type Archive, type Attributes, relationId, type Visitor } from "./archive.js";
import { builtInPattern, serialOf, showNumber } from "./cell-format.js";
import { MAX_COLUMNS, SheetWriter } from "./sheet.js";
import { raised } from "./superscript.js";

/** What the sheets of a workbook share. */
interface Book {
  strings: string[];
  /** The number format of each cell style. */
  patterns: string[];
  from1904: boolean;
}

interface Cell {
  type: string;
  style: number;
  value: string;
  formula: string | undefined;
}

const isTrue = (flag: string | undefined) => flag === "1" || flag === "true";

/** Reads an Excel workbook, sheet by sheet. Only its shared strings are held in memory. */
export async function writeWorkbook(archive: Archive, main: string, out: ExcerptWriter): Promise<void> {
  const relations = await archive.relationsOf(main);
  const partOf = (wanted: string) => relations.find(({ type }) => type === wanted)?.part;
  const book: Book = {
    strings: await readStrings(archive, partOf("sharedStrings")),
    patterns: await readPatterns(archive, partOf("styles")),
    from1904: false,
  };

  const sheets: Attributes[] = [];
  await archive.visit(main, {
    open(name, attributes) {
      if (name === "workbookPr") book.from1904 ||= isTrue(attributes.date1904);
      if (name === "sheet") sheets.push(attributes);
    },
  });

  for (const attributes of sheets) {
    const { name = "", state = "visible" } = attributes;
    if (out.isDone) return;
    if (state !== "visible") {
      out.startSheet(name, { isHidden: true });
      continue;
    }
    const sheet = new SheetWriter(out, name);
    const part = relations.find(({ id }) => id === relationId(attributes))?.part ?? "";
    await archive.visit(part, rowsInto(sheet, book), () => out.isDone);
    sheet.end();
  }
}

async function readStrings(archive: Archive, part: string | undefined): Promise<string[]> {
  const strings: string[] = [];
  if (!part || !archive.has(part)) return strings;
  let string = "";
  let isInText = false;
  let isRaised = false;
  await archive.visit(part, {
    open(name, { val }) {
      isInText = name === "t";
      if (name === "vertAlign") isRaised = val === "superscript";
      // A guide to the pronunciation of Japanese is not part of the text.
      return name === "rPh" ? "skip" : undefined;
    },
    text(text) {
      if (isInText) string += isRaised ? raised(text) : text;
    },
    close(name) {
      isInText = false;
      if (name === "r") isRaised = false;
      if (name !== "si") return;
      strings.push(string);
      string = "";
    },
  });
  return strings;
}

async function readPatterns(archive: Archive, part: string | undefined): Promise<string[]> {
  const defined = new Map<number, string | undefined>();
  const ids: number[] = [];
  if (!part || !archive.has(part)) return [];
  await archive.visit(part, {
    open(name, { numFmtId = "0", formatCode }) {
      if (name === "numFmt") defined.set(Number(numFmtId), formatCode);
      if (name === "xf") ids.push(Number(numFmtId));
      // These hold named styles and conditional formats, to which no cell's style number refers.
      return name === "cellStyleXfs" || name === "dxfs" ? "skip" : undefined;
    },
  });
  return ids.map((id) => defined.get(id) ?? builtInPattern(id));
}

function rowsInto(sheet: SheetWriter, book: Book): Visitor {
  const show = (cell: Cell) => showCell(cell, book);
  const cells = new Map<number, Cell>();
  let cell: Cell = { type: "n", style: 0, value: "", formula: undefined };
  let row = 0;
  let column = -1;
  let isHidden = false;
  let within = "";

  return {
    open(name, { r, t = "n", s = "0", hidden, min, max }) {
      within = name;
      if (name === "c") {
        column = r ? columnOf(r) : column + 1;
        cell = { type: t, style: Number(s), value: "", formula: undefined };
      } else if (name === "row") {
        // Empty rows are not stored, and a row need not state its number.
        const next = Math.max(row + 1, Number(r) || 0);
        sheet.addEmptyRows(next - row - 1);
        [row, column, isHidden] = [next, -1, isTrue(hidden)];
      } else if (name === "f") cell.formula = "";
      else if (name === "col" && isTrue(hidden)) sheet.hideColumns(Number(min) - 1, Number(max));
      return name === "rPh" || name === "extLst" ? "skip" : undefined;
    },
    text(text) {
      if (within === "v" || within === "t") cell.value += text;
      else if (within === "f") cell.formula += text;
    },
    close(name) {
      within = "";
      if (name === "c" && (cell.value !== "" || lacksResult(cell)) && column < MAX_COLUMNS) cells.set(column, cell);
      if (name !== "row") return;
      sheet.addRow(cells, { show, isHidden });
      cells.clear();
    },
  };
}

/** From 0, for a reference such as `AB12`. */
function columnOf(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) >= 65; at += 1) column = column * 26 + (reference.charCodeAt(at) & 31);
  return column - 1;
}

/** A program that writes workbooks may leave the results of formulas to be worked out when the file is opened. */
const lacksResult = ({ formula, value, type }: Cell) => formula !== undefined && value === "" && type !== "str";

function showCell(cell: Cell, book: Book): string {
  const { type, style, value, formula } = cell;
  const pattern = book.patterns[style] ?? "General";
  if (lacksResult(cell)) return `=${formula}`;
  if (type === "s") return withoutEscapes(book.strings[Number(value)] ?? "");
  if (type === "b") return isTrue(value) ? "TRUE" : "FALSE";

  const number = type === "d" ? serialOf(value) : Number(value);
  if ((type !== "n" && type !== "d") || Number.isNaN(number)) return withoutEscapes(value);
  return showNumber(number, pattern, { from1904: book.from1904 && type === "n" });
}

/** Excel spells a character that XML cannot hold as `_x000D_`. */
const withoutEscapes = (text: string) =>
  text.replace(/_x([\da-f]{4})_/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
