import type { Entry, UserEntry } from "../sessions/transcript.js";

/** What a person is called wherever something of theirs has to stay. */
export const NOBODY = "erased";

/** Shows nothing, and keeps the entries after it at their positions. */
const BLANK: Entry = { type: "withdrawn", count: 0 };

/**
 * Works out how to take one person out of a transcript that others share. It is shown each entry once, in order.
 *
 * - Their messages go, with all that the model and its tools added in those turns.
 * - Their lines go from what other messages were given of the chat. What others quoted stays, and is listed in `quotes`.
 * - A summary that covers any of that goes, and the history starts again where it did before that summary.
 */
export class Redaction {
  readonly quotes: number[] = [];
  readonly #person: string;
  #isTheirTurn = false;
  /** Of the conversation since the last `/new`: its first message, its first erased entry, and its summaries. */
  #firstMessage: number | undefined;
  #firstErased: number | undefined;
  #soundSummaries = new Map<number, number>();
  #hasLostSummary = false;

  /** Entries before `start` have expired. They may have been the person's, and a later summary may hold their words. */
  constructor(person: string, start: number) {
    this.#person = person;
    if (start > 0) this.#firstErased = -1;
  }

  /** Returns the entry's replacement, if it gets one. */
  take(position: number, entry: Entry): Entry | undefined {
    const replacement = this.#replace(position, entry);
    if (!replacement) return undefined;
    this.#firstErased ??= position;
    return replacement;
  }

  /** Where the model's view begins now, if that has moved. */
  get historyStart(): number | undefined {
    if (!this.#hasLostSummary || this.#firstMessage === undefined) return undefined;
    return [...this.#soundSummaries.values()].at(-1) ?? this.#firstMessage;
  }

  #replace(position: number, entry: Entry): Entry | undefined {
    switch (entry.type) {
      case "user":
        return this.#replaceMessage(position, entry);
      case "assistant":
      case "tool":
      case "stopped":
        return this.#isTheirTurn ? BLANK : undefined;
      case "compaction": {
        const { end = position } = entry;
        if (this.#firstErased !== undefined && this.#firstErased < end) {
          this.#hasLostSummary = true;
          return BLANK;
        }
        if (entry.end !== undefined) this.#soundSummaries.set(position, entry.end);
        return undefined;
      }
      case "hidden":
        for (const hidden of entry.positions) this.#soundSummaries.delete(hidden);
        return undefined;
      case "reset":
        this.#firstMessage = undefined;
        this.#firstErased = undefined;
        this.#soundSummaries = new Map();
        this.#hasLostSummary = false;
        return undefined;
      default:
        return undefined;
    }
  }

  #replaceMessage(position: number, entry: UserEntry): Entry | undefined {
    const { person, joins, heard = [], quoted = [] } = entry;
    const isTheirs = person === this.#person;
    this.#isTheirTurn = isTheirs || (this.#isTheirTurn && joins === true);
    this.#firstMessage ??= position;

    // In a thread that the bot has read, its own messages that follow one of theirs are taken for the answers.
    const authors = heard.map((_, i) => heard.findLast(({ isOwn }, j) => j <= i && !isOwn)?.person);
    const others = heard.filter((_, i) => authors[i] !== this.#person);
    if (isTheirs) {
      return others.length > 0
        ? { type: "user", person: NOBODY, note: "[deleted]", text: "(This message was deleted.)", joins, heard: others }
        : BLANK;
    }
    if (quoted.includes(this.#person)) this.quotes.push(position);
    return others.length < heard.length ? { ...entry, heard: others } : undefined;
  }
}
