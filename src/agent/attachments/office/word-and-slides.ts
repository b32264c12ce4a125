import type { ExcerptWriter } from "../excerpt.js";
import { type Archive, relationId, type Visitor } from "./archive.js";
import { ProseWriter } from "./prose.js";
import { raised } from "./superscript.js";
import { type ListPlace, notePlace, WordNumbering } from "./word-numbering.js";

/** The parts of a Word document that follow its body, by the type of their relation. */
const SIDE_PARTS = { footnotes: "Footnotes", endnotes: "Endnotes", header: "Header", footer: "Footer" };

/** A second rendering of the same thing, tracked deletions and earlier formats, and the positions of tab stops. */
const UNSEEN = new Set([
  "Fallback",
  "del",
  "moveFrom",
  "rPrChange",
  "pPrChange",
  "trPrChange",
  "tcPrChange",
  "tabs",
  "tabLst",
]);
const CHARACTERS = new Map([
  ["tab", "\t"],
  ["br", "\n"],
  ["cr", "\n"],
  ["noBreakHyphen", "-"],
]);
/** The parts of an equation that only their position sets apart, and what opens each as text. */
const OPERATORS = new Map([
  ["num", "("],
  ["den", "/("],
  ["sup", "^("],
  ["sub", "_("],
  ["rad", "√("],
]);
/** As many as Word allows a table. */
const MAX_COLUMNS = 63;

export async function writeWordDocument(archive: Archive, main: string, out: ExcerptWriter): Promise<void> {
  const prose = new ProseWriter(out);
  const numbering = await WordNumbering.read(archive, main);
  await archive.visit(main, numberedTextInto(prose, numbering), () => out.isDone);

  const relations = await archive.relationsOf(main);
  for (const [wanted, title] of Object.entries(SIDE_PARTS)) {
    prose.startSection(title);
    for (const { type, part } of relations) {
      if (type === wanted && !out.isDone) await archive.visit(part, textInto(prose), () => out.isDone);
    }
  }
}

/** The slides in the order in which they are shown, each with the speaker's notes. */
export async function writeSlides(archive: Archive, main: string, out: ExcerptWriter): Promise<void> {
  const relations = await archive.relationsOf(main);
  const slides: string[] = [];
  await archive.visit(main, {
    open(name, attributes) {
      const slide = name === "sldId" && relations.find(({ id }) => id === relationId(attributes));
      if (slide) slides.push(slide.part);
      return name === "extLst" ? "skip" : undefined;
    },
  });

  const prose = new ProseWriter(out);
  for (const [index, slide] of slides.entries()) {
    if (out.isDone) return;
    prose.startSection(`Slide ${index + 1}`);
    await archive.visit(slide, textInto(prose));

    const notes = (await archive.relationsOf(slide)).find(({ type }) => type === "notesSlide");
    prose.startSection(`Notes on slide ${index + 1}`);
    if (notes) await archive.visit(notes.part, textInto(prose));
  }
}

/** A paragraph's properties come before its text, and say which number it has. */
function numberedTextInto(prose: ProseWriter, numbering: WordNumbering): Visitor {
  const text = textInto(prose);
  let place: ListPlace | undefined;
  return {
    ...text,
    open(name, attributes) {
      if (name === "pPr") place = {};
      // A paragraph that a tracked change removes takes no number.
      else if (name === "del" || name === "moveFrom") place = undefined;
      else if (place) notePlace(place, name, attributes["w:val"] ?? "");
      return text.open(name, attributes);
    },
    close(name) {
      if (name === "pPr" && place) prose.label(numbering.nextLabel(place));
      if (name === "pPr") place = undefined;
      text.close?.(name);
    },
  };
}

/** Word and PowerPoint have the same names for paragraphs, text and tables. */
function textInto(prose: ProseWriter): Visitor {
  let isInText = false;
  let isRaised = false;
  let mergedCells = 0;
  return {
    open(name, { "w:val": value = "", type, baseline }) {
      isInText = name === "t";
      if (name === "p") prose.openParagraph();
      else if (name === "tr") prose.openRow();
      else if (name === "tc") prose.openCell();
      else if (name === "r") isRaised = false;
      else if (name === "vertAlign" || baseline) isRaised = value === "superscript" || Number(baseline) > 0;
      else if (name === "gridBefore")
        for (let left = Math.min(Number(value), MAX_COLUMNS); left > 0; left -= 1) prose.openCell();
      else if (name === "gridSpan") mergedCells = Math.min(Number(value), MAX_COLUMNS) - 1;
      else if (name === "pStyle" && /^heading\d$/i.test(value)) prose.markAsHeading(Number(value.at(-1)));
      else if ((name === "numId" && value !== "0") || (name === "pStyle" && /^List(Bullet|Number)/.test(value)))
        prose.markAsListItem();
      else prose.add(CHARACTERS.get(name) ?? OPERATORS.get(name) ?? "");
      return UNSEEN.has(name) || type === "slidenum" ? "skip" : undefined;
    },
    text(text) {
      if (isInText) prose.add(isRaised ? raised(text) : text);
    },
    close(name) {
      isInText = false;
      if (name === "p") prose.closeParagraph();
      else if (name === "tr") prose.closeRow();
      else if (name === "r") isRaised = false;
      else if (OPERATORS.has(name)) prose.add(")");
      else if (name === "tc") for (; mergedCells > 0; mergedCells -= 1) prose.openCell();
    },
  };
}
