import type { Steps } from "../../base/slices.js";
import type { Hit, Passage } from "../../core/tool/memory.js";
import { passagesOf } from "./passages.js";
import { type Indexed, TermIndex } from "./term-index.js";
import { wordsOf } from "./words.js";

const MAX_QUERY_CHARS = 2000;
const MAX_QUERY_WORDS = 48;
const MAX_NAME_TERMS = 32;

/** Ranks the passages of some notes by the words that they share with a query. */
export class NoteIndex {
  readonly #byPath = new Map<string, Indexed<Passage>[]>();
  readonly #terms = new TermIndex<Passage>();

  /** Replaces all that was known of a note. */
  *put(path: string, text: string): Steps {
    for (const indexed of this.#byPath.get(path) ?? []) {
      this.#terms.remove(indexed);
      yield;
    }
    yield* this.#terms.sweepIfDue();
    this.#byPath.delete(path);

    // A note's name counts as part of each passage, so that it can be found by its date or subject.
    const name = wordsOf(path.replace(/^memory\/?|\.md$/gi, ""))
      .flat()
      .slice(-MAX_NAME_TERMS);
    const added: Indexed<Passage>[] = [];
    for (const passage of yield* passagesOf(path, text)) {
      added.push(this.#terms.add(passage, [...name, ...wordsOf(passage.text).flat()]));
      yield;
    }
    if (added.length > 0) this.#byPath.set(path, added);
  }

  *search(query: string, limit: number): Steps<Hit[]> {
    const distinct = new Map(wordsOf(query.slice(0, MAX_QUERY_CHARS)).map((forms) => [forms[0], forms]));
    const words = [...distinct.values()].slice(0, MAX_QUERY_WORDS);

    const matches = new Map<Passage, { passage: Passage; score: number; matched: number; lastWord?: string[] }>();
    for (const word of words) {
      for (const form of word) {
        for (const [passage, score] of this.#terms.find(form)) {
          const match = matches.get(passage) ?? { passage, score: 0, matched: 0 };
          match.score += score;
          if (match.lastWord !== word) match.matched += 1;
          match.lastWord = word;
          matches.set(passage, match);
          yield;
        }
        yield;
      }
    }

    // Holding more of the words counts for more than holding one of them often.
    return [...matches.values()]
      .sort((a, b) => b.score * b.matched - a.score * a.matched)
      .slice(0, limit)
      .map(({ passage, matched }) => ({ ...passage, matched, outOf: words.length }));
  }
}
