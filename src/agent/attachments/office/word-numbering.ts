import type { Archive, Visitor } from "./archive.js";
import { ListCounter, type ListLevel, type ListLevels } from "./list-counter.js";

const FORMATS = new Map([
  ["none", ""],
  ["decimalZero", "01"],
  ["lowerLetter", "a"],
  ["upperLetter", "A"],
  ["lowerRoman", "i"],
  ["upperRoman", "I"],
]);
const MAX_STYLE_ANCESTORS = 20;

/** What a paragraph or a style says of its place in a list. What it leaves out comes from `style`. */
export interface ListPlace {
  style?: string;
  list?: string;
  depth?: number;
}

/** Word's "abstract numbering". All the lists that share one also share its count. */
interface Definition {
  levels: ListLevels;
  counter: ListCounter;
  /** The style whose list has the levels, if this has none of its own. */
  linkedStyle?: string;
}

interface List {
  definition?: string;
  overrides: ListLevels;
  /** By depth, the numbers at which it restarts the count when it is first used. */
  restarts: Map<number, number>;
}

export function notePlace(place: ListPlace, element: string, value: string): void {
  if (element === "pStyle" || element === "basedOn") place.style = value;
  else if (element === "numId") place.list = value;
  else if (element === "ilvl") place.depth = Number(value);
}

/** The automatic numbers of a Word document's paragraphs, which must be asked for in their order. */
export class WordNumbering {
  readonly #definitions = new Map<string | undefined, Definition>();
  readonly #lists = new Map<string | undefined, List>();
  readonly #styles = new Map<string | undefined, ListPlace>();

  static async read(archive: Archive, main: string): Promise<WordNumbering> {
    const numbering = new WordNumbering();
    for (const { type, part } of await archive.relationsOf(main)) {
      if (type === "numbering" && archive.has(part)) await archive.visit(part, numbering.#listsVisitor());
      if (type === "styles" && archive.has(part)) await archive.visit(part, numbering.#stylesVisitor());
    }
    return numbering;
  }

  nextLabel(place: ListPlace): string | undefined {
    const { list: id, depth = 0 } = this.#inherit(place);
    const list = this.#lists.get(id);
    const own = list && this.#definitions.get(list.definition);
    if (!list || !own) return undefined;

    const linked = own.linkedStyle && this.#lists.get(this.#styles.get(own.linkedStyle)?.list);
    const { levels, counter } = (linked && this.#definitions.get(linked.definition)) || own;
    const restart = list.restarts.get(depth);
    if (restart !== undefined) counter.restartAt(depth, restart);
    list.restarts.delete(depth);
    return counter.next(list.overrides.size > 0 ? new Map([...levels, ...list.overrides]) : levels, depth);
  }

  #inherit({ style, list, depth }: ListPlace): ListPlace {
    for (let left = MAX_STYLE_ANCESTORS; style !== undefined && left > 0; left -= 1) {
      const parent = this.#styles.get(style);
      [style, list, depth] = [parent?.style, list ?? parent?.list, depth ?? parent?.depth];
    }
    return { list, depth };
  }

  #stylesVisitor(): Visitor {
    let place: ListPlace = {};
    return {
      open: (name, { "w:styleId": id, "w:val": value = "" }) => {
        if (name === "style") {
          place = {};
          this.#styles.set(id, place);
        } else notePlace(place, name, value);
        return name === "pPrChange" ? "skip" : undefined;
      },
    };
  }

  #listsVisitor(): Visitor {
    let definition: Definition | undefined;
    let list: List | undefined;
    let level: ListLevel | undefined;
    let depth = 0;
    return {
      open: (name, attributes) => {
        const { "w:val": value = "", "w:ilvl": ilvl } = attributes;
        if (ilvl !== undefined) depth = Number(ilvl);
        if (name === "abstractNum") {
          [definition, list] = [{ levels: new Map(), counter: new ListCounter() }, undefined];
          this.#definitions.set(attributes["w:abstractNumId"], definition);
        } else if (name === "num") {
          list = { overrides: new Map(), restarts: new Map() };
          this.#lists.set(attributes["w:numId"], list);
        } else if (name === "lvl") {
          level = { start: 0, format: "1" };
          (list?.overrides ?? definition?.levels)?.set(depth, level);
        } else if (name === "numStyleLink" && definition) definition.linkedStyle = value;
        else if (name === "abstractNumId" && list) list.definition = value;
        else if (name === "startOverride") list?.restarts.set(depth, Number(value));
        else if (level) noteLevel(level, name, value);
        return undefined;
      },
    };
  }
}

function noteLevel(level: ListLevel, element: string, value: string): void {
  if (element === "start") level.start = Number(value);
  else if (element === "numFmt") level.format = FORMATS.get(value) ?? value;
  else if (element === "lvlText" && level.format !== "bullet") level.template = value;
  else if (element === "lvlRestart") level.restartsWithin = Number(value);
  else if (element === "isLgl") level.isAllDigits = !["0", "false"].includes(value);
}
