import type { Steps } from "../../base/slices.js";

/** A term this long also finds the terms that begin with it. */
const MIN_PREFIX_LENGTH = 4;
const PREFIX_WEIGHT = 0.3;

// BM25+: how soon repeats stop counting, how much a long text is marked down, and the least that a match is worth.
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.7;
const FLOOR = 0.5;

/** The length of an item that was removed. */
const REMOVED = -1;

export interface Match<Item> {
  item: Item;
  score: number;
  /** How many of the query's words it holds. */
  matched: number;
}

/** What one query has found so far, by each item's id. */
interface Tally {
  scores: Float64Array;
  matched: Uint16Array;
  /** The number of the last word that an item matched, from 1. */
  lastWord: Uint16Array;
}

/**
 * Scores items by the terms in them. It keeps one flat list a term, where a search library keeps several maps, and
 * notes in Chinese or Japanese have a new term every few characters.
 */
export class TermIndex<Item> {
  /** An item's id is listed once for each time that it holds the term, and those entries are adjacent. */
  readonly #holders = new Map<string, number[]>();
  readonly #termsByPrefix = new Map<string, string[]>();
  readonly #items: (Item | undefined)[] = [];
  readonly #lengths: number[] = [];
  /** A removed item's id is free once a sweep has taken it off every list. */
  #freeIds: number[] = [];
  #removedIds: number[] = [];
  #itemCount = 0;
  #termCount = 0;
  #removedTermCount = 0;

  /** Returns the id by which to remove it. */
  add(item: Item, terms: readonly string[]): number {
    const id = this.#freeIds.pop() ?? this.#items.length;
    this.#items[id] = item;
    this.#lengths[id] = terms.length;
    for (const term of terms) {
      if (!this.#holders.has(term)) this.#learn(term);
      addTo(this.#holders, term, id);
    }
    this.#itemCount += 1;
    this.#termCount += terms.length;
    return id;
  }

  /** Only marks the item as removed. Taking it off its terms' lists is slow, so `sweepIfDue` does that in bulk. */
  remove(id: number): void {
    const length = this.#lengths[id] ?? 0;
    this.#items[id] = undefined;
    this.#lengths[id] = REMOVED;
    (length > 0 ? this.#removedIds : this.#freeIds).push(id);
    this.#itemCount -= 1;
    this.#termCount -= length;
    this.#removedTermCount += length;
  }

  /** The best items for some words, each of which is given as its forms. The index must not change meanwhile. */
  *search(words: readonly (readonly string[])[], limit: number): Steps<Match<Item>[]> {
    const size = this.#items.length;
    const tally = { scores: new Float64Array(size), matched: new Uint16Array(size), lastWord: new Uint16Array(size) };

    for (const [i, forms] of words.entries()) {
      for (const form of forms) {
        for (const term of [form, ...this.#longerThan(form)]) {
          this.#score(term, term === form ? 1 : PREFIX_WEIGHT, i + 1, tally);
          yield;
        }
      }
    }
    return this.#best(tally, limit);
  }

  #longerThan(start: string): string[] {
    const similar = this.#termsByPrefix.get(start.slice(0, MIN_PREFIX_LENGTH)) ?? [];
    return similar.filter((term) => term !== start && term.startsWith(start));
  }

  #score(term: string, weight: number, word: number, { scores, matched, lastWord }: Tally): void {
    const ids = this.#holders.get(term) ?? [];
    const lengths = this.#lengths;
    let holderCount = 0;
    for (let at = 0; at < ids.length; at += 1) {
      if (ids[at] !== ids[at + 1] && lengths[ids[at] ?? 0] !== REMOVED) holderCount += 1;
    }
    const rarity = Math.log(1 + (this.#itemCount - holderCount + 0.5) / (holderCount + 0.5));
    const usualLength = this.#termCount / this.#itemCount;

    for (let at = 0, count = 1; at < ids.length; at += count) {
      const id = ids[at] ?? 0;
      const length = lengths[id] ?? REMOVED;
      count = 1;
      while (ids[at + count] === id) count += 1;
      if (length === REMOVED) continue;

      const damping = SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * length) / usualLength);
      scores[id] = (scores[id] ?? 0) + weight * rarity * (FLOOR + (count * (SATURATION + 1)) / (count + damping));
      if (lastWord[id] !== word) matched[id] = (matched[id] ?? 0) + 1;
      lastWord[id] = word;
    }
  }

  /** Holding more of the words counts for more than holding one of them often. */
  #best({ scores, matched }: Tally, limit: number): Match<Item>[] {
    const best: Match<Item>[] = [];
    let toBeat = 0;
    for (let id = 0; id < scores.length; id += 1) {
      const rank = (scores[id] ?? 0) * (matched[id] ?? 0);
      const item = rank > toBeat ? this.#items[id] : undefined;
      if (item === undefined) continue;

      const position = best.findLastIndex((other) => rankOf(other) >= rank) + 1;
      best.splice(position, 0, { item, score: scores[id] ?? 0, matched: matched[id] ?? 0 });
      best.splice(limit);
      toBeat = rankOf(best[limit - 1]);
    }
    return best;
  }

  #learn(term: string): void {
    if (term.length > MIN_PREFIX_LENGTH) addTo(this.#termsByPrefix, term.slice(0, MIN_PREFIX_LENGTH), term);
  }

  /** Drops what was removed, once that is half of all entries. The index must not be used until this has ended. */
  *sweepIfDue(): Steps {
    if (this.#removedTermCount <= this.#termCount) return;
    this.#termsByPrefix.clear();
    for (const [term, ids] of this.#holders) {
      const kept = ids.filter((id) => this.#lengths[id] !== REMOVED);
      if (kept.length === 0) this.#holders.delete(term);
      else {
        this.#holders.set(term, kept);
        this.#learn(term);
      }
      yield;
    }
    this.#freeIds = this.#freeIds.concat(this.#removedIds);
    this.#removedIds = [];
    this.#removedTermCount = 0;
  }
}

const rankOf = (match: Match<unknown> | undefined) => (match ? match.score * match.matched : 0);

function addTo<Value>(lists: Map<string, Value[]>, key: string, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}
