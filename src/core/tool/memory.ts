/** A few lines of a note, or of a shared document. */
export interface Passage {
  /** Within the space, as `memory/2027-01-02.md` or `knowledge/docs/vpn.pdf`. */
  path: string;
  /** Where it starts, from 1. */
  line: number;
  text: string;
}

export interface Hit extends Passage {
  /** How many of the query's words it holds, not counting the commonest words. */
  matched: number;
  outOf: number;
  /** Set if it is from one of the agent's `knowledge` folders. */
  isShared?: true;
}

export interface Findings {
  /** The best first. */
  hits: Hit[];
  /** How many notes and documents were searched. */
  searched: number;
  /** How many of the oldest were not, as there are too many to index. */
  skipped: number;
  /** How many shared documents were not, as they have yet to be indexed. */
  unread: number;
  /** The notes with characters that could not be read, as when one was saved in an old code page. */
  garbled: string[];
}

export interface SearchOptions {
  /** Defaults to six. */
  limit?: number;
  /** For use on every turn: it does not check each file, so an edit within an older note may take a minute to show. */
  quick?: boolean;
}

/**
 * The notes of one conversation's space, which are `MEMORY.md` and `memory/`, and its agent's `knowledge` folders. Nobody
 * else's notes can be reached through it.
 */
export interface Memory {
  /** Whether, as the turn began, there was more than the system prompt holds. Reading this touches no file. */
  readonly hasNotes: boolean;
  /**
   * Whether the agent has `knowledge` folders.
   *
   * @example if (memory.hasKnowledge) console.log(await memory.search("VPN"));
   */
  readonly hasKnowledge: boolean;
  /** How much of a note to hand a model at once. */
  readonly limits: { maxChars: number; defaultLines: number };
  search(query: string, options?: SearchOptions): Promise<Findings>;
}
