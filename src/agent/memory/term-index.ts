import type { Steps } from "../../base/slices.js";

/** A term this long also finds the terms that begin with it. */
const MIN_PREFIX_LENGTH = 4;
const PREFIX_WEIGHT = 0.3;

// BM25+: how soon repeats stop counting, how much a long text is marked down, and the least that a match is worth.
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.7;
const FLOOR = 0.5;

export interface Indexed<Item> {
  /** `undefined` once it is removed. */
  item: Item | undefined;
  readonly termCount: number;
}

/**
 * Scores items by the terms in them. It keeps one flat list a term, where a search library keeps several maps, and
 * notes in Chinese or Japanese have a new term every few characters.
 */
export class TermIndex<Item> {
  /** An item is listed once for each time that it holds the term. */
  readonly #holders = new Map<string, Indexed<Item>[]>();
  readonly #termsByPrefix = new Map<string, string[]>();
  #itemCount = 0;
  #termCount = 0;
  #removedTermCount = 0;

  add(item: Item, terms: readonly string[]): Indexed<Item> {
    const indexed = { item, termCount: terms.length };
    for (const term of terms) {
      if (!this.#holders.has(term)) this.#learn(term);
      addTo(this.#holders, term, indexed);
    }
    this.#itemCount += 1;
    this.#termCount += terms.length;
    return indexed;
  }

  /** Only marks the item as removed. Taking it off its terms' lists is slow, so `sweepIfDue` does that in bulk. */
  remove(indexed: Indexed<Item>): void {
    indexed.item = undefined;
    this.#itemCount -= 1;
    this.#termCount -= indexed.termCount;
    this.#removedTermCount += indexed.termCount;
  }

  /** The items that hold the term or a longer one that begins with it, each with its score. */
  *find(term: string): Generator<[Item, number]> {
    yield* this.#score(term, 1);
    if (term.length < MIN_PREFIX_LENGTH) return;
    for (const longer of this.#termsByPrefix.get(term.slice(0, MIN_PREFIX_LENGTH)) ?? []) {
      if (longer !== term && longer.startsWith(term)) yield* this.#score(longer, PREFIX_WEIGHT);
    }
  }

  *#score(term: string, weight: number): Generator<[Item, number]> {
    const counts = new Map<Indexed<Item>, number>();
    for (const holder of this.#holders.get(term) ?? []) {
      if (holder.item !== undefined) counts.set(holder, (counts.get(holder) ?? 0) + 1);
    }
    const rarity = Math.log(1 + (this.#itemCount - counts.size + 0.5) / (counts.size + 0.5));
    const usualLength = this.#termCount / this.#itemCount;

    for (const [{ item, termCount }, count] of counts) {
      const damping = SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * termCount) / usualLength);
      if (item !== undefined) yield [item, weight * rarity * (FLOOR + (count * (SATURATION + 1)) / (count + damping))];
    }
  }

  #learn(term: string): void {
    if (term.length > MIN_PREFIX_LENGTH) addTo(this.#termsByPrefix, term.slice(0, MIN_PREFIX_LENGTH), term);
  }

  /** Drops what was removed, once that is half of all entries. The index must not be used until this has ended. */
  *sweepIfDue(): Steps {
    if (this.#removedTermCount <= this.#termCount) return;
    this.#termsByPrefix.clear();
    for (const [term, holders] of this.#holders) {
      const kept = holders.filter(({ item }) => item !== undefined);
      if (kept.length === 0) this.#holders.delete(term);
      else {
        this.#holders.set(term, kept);
        this.#learn(term);
      }
      yield;
    }
    this.#removedTermCount = 0;
  }
}

function addTo<Value>(lists: Map<string, Value[]>, key: string, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}
