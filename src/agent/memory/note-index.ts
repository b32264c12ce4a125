import type { Steps } from "../../base/slices.js";
import type { Hit, Passage } from "../../core/tool/memory.js";
import { passagesOf } from "./passages.js";
import { TermIndex } from "./term-index.js";
import { wordsOf } from "./words.js";

const MAX_QUERY_CHARS = 2000;
const MAX_QUERY_WORDS = 48;
const MAX_NAME_TERMS = 32;

/** Ranks the passages of some notes by the words that they share with a query. */
export class NoteIndex {
  readonly #byPath = new Map<string, number[]>();
  readonly #terms = new TermIndex<Passage>();

  /** Replaces all that was known of a note. */
  *put(path: string, text: string): Steps {
    for (const id of this.#byPath.get(path) ?? []) {
      this.#terms.remove(id);
      yield;
    }
    yield* this.#terms.sweepIfDue();
    this.#byPath.delete(path);

    // A note's name counts as part of each passage, so that it can be found by its date or subject.
    const name = wordsOf(path.replace(/^memory\/?|^knowledge\/[^/]+|\.md$/gi, ""))
      .flat()
      .slice(-MAX_NAME_TERMS);
    const added: number[] = [];
    for (const passage of yield* passagesOf(path, text)) {
      added.push(this.#terms.add(passage, [...name, ...wordsOf(passage.text).flat()]));
      yield;
    }
    if (added.length > 0) this.#byPath.set(path, added);
  }

  *search(query: string, limit: number): Steps<Hit[]> {
    const distinct = new Map(wordsOf(query.slice(0, MAX_QUERY_CHARS)).map((forms) => [forms[0], forms]));
    const words = [...distinct.values()].slice(0, MAX_QUERY_WORDS);

    const matches = yield* this.#terms.search(words, limit);
    return matches.map(({ item, matched }) => ({ ...item, matched, outOf: words.length }));
  }
}
