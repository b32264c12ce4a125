/** How one level of a list is numbered. */
export interface ListLevel {
  start: number;
  /** What the first item would show: `1`, `01`, `a`, `A`, `i` or `I`, or nothing. Any other is counted in digits. */
  format: string;
  /** The label, in which `%1` stands for the number of the outermost level. A bullet has none. */
  template?: string;
  /** Shows the outer levels in digits too, as in 2.1 under "Article II". */
  isAllDigits?: boolean;
  /** Only an item of one of this many outermost levels restarts it. By default, any item further out does. */
  restartsWithin?: number;
}

/** By depth, from 0. */
export type ListLevels = Map<number, ListLevel>;

export const MAX_LIST_LEVELS = 10;
const MAX_TEMPLATE_LENGTH = 100;
/** Where Roman numerals end. */
const MAX_SPELLED = 3999;
const ROMAN = { m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40, x: 10, ix: 9, v: 5, iv: 4, i: 1 };

/** A document stores no item's number, only how to count them. This counts one list, so that "clause 4.2" can be found. */
export class ListCounter {
  /** The latest number at each depth. */
  readonly #numbers = new Map<number, number>();
  readonly #restarts = new Map<number, number>();

  restartAt(depth: number, number: number): void {
    this.#restarts.set(depth, number);
  }

  /** Counts an item, and gives its label unless it is a bullet. */
  next(levels: ListLevels, depth: number): string | undefined {
    const level = levels.get(depth);
    if (!level || depth >= MAX_LIST_LEVELS) return undefined;

    for (let each = 0; each < MAX_LIST_LEVELS; each += 1) {
      const { start = 1, restartsWithin = each } = levels.get(each) ?? {};
      const latest = this.#numbers.get(each);
      if (each > depth && depth < restartsWithin) this.#numbers.delete(each);
      if (each > depth || (each < depth && latest !== undefined)) continue;
      this.#numbers.set(each, this.#restarts.get(each) ?? (latest === undefined ? start : latest + 1));
      this.#restarts.delete(each);
    }
    return level.template?.slice(0, MAX_TEMPLATE_LENGTH).replace(/%(10|[1-9])/g, (_, digits) => {
      const shown = Number(digits) - 1;
      return spell(this.#numbers.get(shown) ?? 1, level.isAllDigits ? "1" : (levels.get(shown)?.format ?? "1"));
    });
  }
}

function spell(number: number, format: string): string {
  if (format === "") return "";
  if (format === "01") return String(number).padStart(2, "0");
  if (!/^[ai]$/i.test(format) || !(number >= 1 && number <= MAX_SPELLED)) return String(number);
  const spelled = /a/i.test(format) ? letters(number) : roman(number);
  return format === format.toUpperCase() ? spelled.toUpperCase() : spelled;
}

/** After z come aa, bb and so on. */
const letters = (number: number) => String.fromCharCode(97 + ((number - 1) % 26)).repeat(Math.ceil(number / 26));

function roman(number: number): string {
  let [spelled, left] = ["", number];
  for (const [numeral, value] of Object.entries(ROMAN)) for (; left >= value; left -= value) spelled += numeral;
  return spelled;
}
