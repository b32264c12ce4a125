import MiniSearch from "minisearch";
import type { Hit } from "./memory.js";
import { type Passage, passagesOf } from "./passages.js";
import { wordsOf } from "./words.js";

const MAX_QUERY_CHARS = 2000;
const MAX_QUERY_WORDS = 48;
const MIN_PREFIX_LENGTH = 4;

type Indexed = Passage & { id: number };

/** Ranks the passages of some notes by the words that they share with a query. */
export class NoteIndex {
  readonly #byPath = new Map<string, Indexed[]>();
  readonly #byId = new Map<number, Indexed>();
  readonly #index = new MiniSearch<Indexed>({
    fields: ["text"],
    // A note's name counts as part of each passage, so that it can be found by its date or subject.
    extractField: ({ id, path, text }, field) =>
      field === "id" ? id : `${path.replace(/^memory\/?|\.md$/gi, "")} ${text}`,
    tokenize: (text) => wordsOf(text).flat(),
    processTerm: (term) => term,
  });
  #lastId = 0;

  /** Replaces all that was known of a note. It pauses after each passage, for the caller to let other work run. */
  *put(path: string, text: string): Generator<void> {
    for (const passage of this.#byPath.get(path) ?? []) {
      this.#index.remove(passage);
      this.#byId.delete(passage.id);
      yield;
    }
    const passages = passagesOf(path, text).map((passage) => ({ ...passage, id: ++this.#lastId }));
    if (passages.length > 0) this.#byPath.set(path, passages);
    else this.#byPath.delete(path);

    for (const passage of passages) {
      this.#index.add(passage);
      this.#byId.set(passage.id, passage);
      yield;
    }
  }

  search(query: string, limit: number): Hit[] {
    const distinct = new Map(wordsOf(query.slice(0, MAX_QUERY_CHARS)).map((forms) => [forms[0], forms]));
    const words = [...distinct.values()].slice(0, MAX_QUERY_WORDS);
    const results = this.#index.search(query, {
      tokenize: () => [...new Set(words.flat())],
      prefix: (term) => term.length >= MIN_PREFIX_LENGTH,
    });

    return results.slice(0, limit).flatMap(({ id, queryTerms }) => {
      const passage = this.#byId.get(id);
      if (!passage) return [];
      const matched = words.filter((forms) => forms.some((form) => queryTerms.includes(form))).length;
      return { path: passage.path, line: passage.line, text: passage.text, matched, outOf: words.length };
    });
  }
}
