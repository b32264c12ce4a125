import { lazily } from "../../base/lazily.js";
import type { Space } from "../space/space.js";
import type { Passage } from "./passages.js";

export interface Hit extends Passage {
  /** How many of the query's words it holds, not counting the commonest words. */
  matched: number;
  outOf: number;
}

export interface Findings {
  /** The best first. */
  hits: Hit[];
  /** How many notes were searched. */
  searched: number;
  /** How many of the oldest were not, as there are too many to index. */
  skipped: number;
  /** The notes with characters that could not be read, as when one was saved in an old code page. */
  garbled: string[];
}

export interface SearchOptions {
  /** Defaults to six. */
  limit?: number;
  /** For use on every turn: it does not check each file, so an edit within an older note may take a minute to show. */
  quick?: boolean;
}

/** The notes of one conversation's space: `MEMORY.md` and `memory/`. Nobody else's can be reached through it. */
export interface Memory {
  /** Whether, as the turn began, there was more than the system prompt holds. It costs nothing to ask. */
  readonly hasNotes: boolean;
  /** How much of a note to hand a model at once. */
  readonly limits: { maxChars: number; defaultLines: number };
  search(query: string, options?: SearchOptions): Promise<Findings>;
}

const loadNotebooks = lazily(() => import("./notebook.js"));

export function memoryOf(space: Space, facts: Omit<Memory, "search">): Memory {
  return {
    ...facts,
    search: async (query, options = {}) => (await loadNotebooks()).searchNotes(space, query, options),
  };
}
