import type { Attributes } from "./archive.js";
import { ListCounter, type ListLevel, type ListLevels, MAX_LIST_LEVELS } from "./list-counter.js";

interface OpenList {
  style: string | undefined;
  counter: ListCounter;
  /** Whether an item has opened, and no paragraph has taken its number yet. */
  isNumberDue: boolean;
}

/** The automatic numbers of an OpenDocument text's lists and headings. It is shown the styles, and then the body. */
export class OpenNumbering {
  readonly #styles = new Map<string | undefined, ListLevels>();
  readonly #outline = { levels: new Map<number, ListLevel>(), counter: new ListCounter() };
  /** The levels of the style that is being read. */
  #levels: ListLevels = new Map();
  /** The lists that are open, the innermost last. */
  readonly #lists: OpenList[] = [];
  readonly #countersById = new Map<string, ListCounter>();
  readonly #latestByStyle = new Map<string | undefined, ListCounter>();

  openInStyles(name: string, attributes: Attributes): undefined {
    if (name === "list-style" || name === "outline-style") {
      this.#levels = name === "list-style" ? new Map() : this.#outline.levels;
      this.#styles.set(attributes["style:name"], this.#levels);
    } else if (name === "outline-level-style" || name.startsWith("list-level-style-")) {
      const depth = Number(attributes["text:level"]) - 1;
      if (depth < MAX_LIST_LEVELS) this.#levels.set(depth, levelOf(attributes, depth));
    }
  }

  open(name: string, attributes: Attributes): void {
    const list = this.#lists.at(-1);
    if (name === "list") {
      const style = attributes["text:style-name"] ?? list?.style;
      this.#lists.push({ style, counter: list?.counter ?? this.#counterFor(style, attributes), isNumberDue: false });
      if (list) list.isNumberDue = false;
    } else if (name === "list-item" && list) {
      list.isNumberDue = true;
      const restart = attributes["text:start-value"];
      if (restart) list.counter.restartAt(this.#lists.length - 1, Number(restart));
    }
  }

  close(name: string): void {
    if (name === "list") this.#lists.pop();
  }

  /** For a paragraph or a heading that has just opened. */
  nextLabel(name: string, attributes: Attributes): string | undefined {
    const list = this.#lists.at(-1);
    if (list?.isNumberDue) {
      list.isNumberDue = false;
      return list.counter.next(this.#styles.get(list.style) ?? new Map(), this.#lists.length - 1);
    }
    if (list || name !== "h" || attributes["text:is-list-header"] === "true") return undefined;

    const { levels, counter } = this.#outline;
    const depth = Number(attributes["text:outline-level"] ?? 1) - 1;
    const restart = attributes["text:start-value"];
    if (restart) counter.restartAt(depth, Number(restart));
    return counter.next(levels, depth);
  }

  #counterFor(style: string | undefined, attributes: Attributes): ListCounter {
    const { "xml:id": id, "text:continue-list": continued = "", "text:continue-numbering": goesOn } = attributes;
    const previous = goesOn === "true" ? this.#latestByStyle.get(style) : undefined;
    const counter = this.#countersById.get(continued) ?? previous ?? new ListCounter();
    if (id) this.#countersById.set(id, counter);
    this.#latestByStyle.set(style, counter);
    return counter;
  }
}

function levelOf(attributes: Attributes, depth: number): ListLevel {
  const { "style:num-format": format, "style:num-prefix": prefix = "", "style:num-suffix": suffix = "" } = attributes;
  const start = Number(attributes["text:start-value"] ?? 1);
  if (!format) return { start, format: "" };

  const outer = Array.from({ length: depth + 1 }, (_, each) => `%${each + 1}`);
  const shown = outer.slice(-Number(attributes["text:display-levels"] ?? 1)).join(".");
  // LibreOffice writes the whole label beside the standard's parts, which cannot express every one.
  const whole = attributes["loext:num-list-format"]?.replace(/%(\d+)%/g, "%$1");
  return { start, format, template: whole ?? prefix + shown + suffix };
}
