import type { ExcerptWriter } from "../excerpt.js";
import type { Archive, Attributes, Visitor } from "./archive.js";
import { OpenNumbering } from "./open-numbering.js";
import { ProseWriter } from "./prose.js";
import { MAX_COLUMNS, SheetWriter } from "./sheet.js";
import { raised } from "./superscript.js";

/** Comments, tracked deletions, a picture's description or data, and a slide's number. */
const UNSEEN = new Set(["annotation", "tracked-changes", "desc", "image", "page-number"]);
/** What floats over a sheet is in none of its cells. */
const FLOATING = new Set(["shapes", "frame", "custom-shape", "g", "content-validations", "dde-links"]);
const MAX_SPACES = 100;

const isCell = (name: string) => name === "table-cell" || name === "covered-table-cell";
const isParagraph = (name: string) => name === "p" || name === "h";
const isHidden = ({ "table:visibility": visibility = "visible" }: Attributes) => visibility !== "visible";
const timesOf = (repeated: string | undefined) => Math.max(1, Number.parseInt(repeated ?? "", 10) || 1);

/** Reads a text, a presentation or a spreadsheet. The element that opens the body says which it is. */
export async function writeOpenDocument(archive: Archive, out: ExcerptWriter): Promise<void> {
  const hiddenStyles = new Set<string | undefined>();
  const raisedStyles = new Set<string | undefined>();
  /** Whether each span that is open is in superscript. */
  const spans: boolean[] = [];
  let style: string | undefined;
  let body: Visitor | undefined;

  const numbering = new OpenNumbering();
  if (archive.has("styles.xml"))
    await archive.visit("styles.xml", { open: (...all) => numbering.openInStyles(...all) });

  const visitor: Visitor = {
    open(name, attributes) {
      if (name === "span") spans.push(raisedStyles.has(attributes["text:style-name"]));
      if (body) return UNSEEN.has(name) ? "skip" : body.open(name, attributes);
      numbering.openInStyles(name, attributes);
      if (name === "style") style = attributes["style:name"];
      if (attributes["table:display"] === "false") hiddenStyles.add(style);
      if (/^(super|[1-9])/.test(attributes["style:text-position"] ?? "")) raisedStyles.add(style);
      if (name === "spreadsheet") body = sheetsInto(out, hiddenStyles);
      if (name === "text") body = textInto(new ProseWriter(out), numbering);
      if (name === "presentation" || name === "drawing") body = textInto(new ProseWriter(out));
      return name.endsWith("-style") && name !== "list-style" ? "skip" : undefined;
    },
    text: (text) => body?.text?.(spans.at(-1) ? raised(text) : text),
    close(name) {
      if (name === "span") spans.pop();
      body?.close?.(name);
    },
  };
  await archive.visit("content.xml", visitor, () => out.isDone);
  // The parts of a file with a password are there, but hold no XML.
  if (!body) throw new Error("it is locked, or has no body");
}

/** The white space that an element stands for. */
function spaceOf(name: string, attributes: Attributes): string {
  if (name === "s") return " ".repeat(Math.min(timesOf(attributes["text:c"]), MAX_SPACES));
  if (name === "tab") return "\t";
  return name === "line-break" ? "\n" : "";
}

function textInto(prose: ProseWriter, numbering?: OpenNumbering): Visitor {
  let slide = 0;
  let listDepth = 0;
  let emptyCells = 0;
  return {
    open(name, attributes) {
      numbering?.open(name, attributes);
      if (isParagraph(name)) {
        prose.openParagraph();
        prose.label(numbering?.nextLabel(name, attributes));
        if (name === "h") prose.markAsHeading(timesOf(attributes["text:outline-level"]));
        if (listDepth > 0 && slide === 0) prose.markAsListItem();
      } else if (isCell(name)) {
        prose.openCell();
        emptyCells = Math.min(timesOf(attributes["table:number-columns-repeated"]), MAX_COLUMNS) - 1;
      } else if (name === "table-row") prose.openRow();
      else if (name === "list-item") listDepth += 1;
      else if (name === "page") prose.startSection(`Slide ${++slide}`);
      else if (name === "notes") prose.startSection(`Notes on slide ${slide}`);
      else prose.add(spaceOf(name, attributes));
      // A footnote's number would run into the word or the figure before it.
      return name === "note-citation" ? "skip" : undefined;
    },
    text: (text) => prose.add(text),
    close(name) {
      numbering?.close(name);
      if (isParagraph(name)) prose.closeParagraph();
      else if (isCell(name)) for (; emptyCells > 0; emptyCells -= 1) prose.openCell();
      else if (name === "table-row") prose.closeRow();
      else if (name === "list-item") listDepth -= 1;
    },
  };
}

/** Each cell is stored with the text that it shows, so no number needs formatting. */
function sheetsInto(out: ExcerptWriter, hiddenStyles: ReadonlySet<string | undefined>): Visitor {
  const cells = new Map<number, string>();
  let sheet: SheetWriter | undefined;
  let row: Attributes = {};
  let cell: Attributes = {};
  let column = 0;
  let shown: string | undefined;
  let isInParagraph = false;

  const advance = (attributes: Attributes) => {
    const start = column;
    column += timesOf(attributes["table:number-columns-repeated"]);
    return start;
  };

  return {
    open(name, attributes) {
      if (name === "p") [shown, isInParagraph] = [shown === undefined ? "" : `${shown}\n`, true];
      else if (isCell(name)) [cell, shown] = [attributes, undefined];
      else if (name === "table-row") [row, column] = [attributes, 0];
      else if (name === "table-column") {
        const start = advance(attributes);
        if (isHidden(attributes)) sheet?.hideColumns(start, column);
      } else if (name === "table") {
        const { "table:name": title = "", "table:style-name": style = "" } = attributes;
        [sheet, column] = [hiddenStyles.has(style) ? undefined : new SheetWriter(out, title), 0];
        if (!sheet) out.startSheet(title, { isHidden: true });
      } else if (isInParagraph) shown += spaceOf(name, attributes);
      return FLOATING.has(name) || !sheet ? "skip" : undefined;
    },
    text(text) {
      if (isInParagraph) shown += text;
    },
    close(name) {
      if (name === "p") isInParagraph = false;
      else if (isCell(name)) {
        const text = name === "table-cell" && (shown ?? storedValue(cell));
        for (let at = advance(cell); text && at < Math.min(column, MAX_COLUMNS); at += 1) cells.set(at, text);
      } else if (name === "table-row") {
        const times = timesOf(row["table:number-rows-repeated"]);
        sheet?.addRow(cells, { show: (text) => text, isHidden: isHidden(row), times });
        cells.clear();
      } else if (name === "table") sheet?.end();
    },
  };
}

/** Some programs store a cell's value, and leave its text to whoever opens the file. */
function storedValue(cell: Attributes): string | undefined {
  const types = ["value", "date-value", "time-value", "boolean-value", "string-value"];
  return types.map((type) => cell[`office:${type}`]).find((value) => value !== undefined);
}
