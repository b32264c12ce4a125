export type Fields = Readonly<Record<string, string>>;

/** A condition on a record. */
export type Guard =
  /** `null` requires the field to be absent. */
  | { record: string; field: string; equals: string | null }
  /** Caps the sum of some counters, where an absent one is 0. Unlike with `equals`, rivals pass while there is room. */
  | { record: string; sumOf: string[]; atMost: number };

export type Change =
  /** Sets fields and removes those given as `null`. `ttlMs` makes the whole record expire. */
  | { op: "set"; record: string; fields: Record<string, string | null>; ttlMs?: number }
  /** Adds whole numbers to fields, which start at 0. */
  | { op: "add"; record: string; amounts: Record<string, number> }
  | { op: "delete"; record: string }
  | { op: "append"; log: string; values: string[] }
  /** Drops the oldest values and moves the others up, which makes a log a queue. */
  | { op: "shift"; log: string; count: number }
  /** Drops the values before a position. The others keep their positions, and none is used again. */
  | { op: "trim"; log: string; before: number }
  /** Replaces the value at a position, if the log has one there. It is for erasing. */
  | { op: "overwrite"; log: string; position: number; value: string }
  /** Takes the first such value out of a queue, and moves those behind it up. It is for erasing. */
  | { op: "remove"; log: string; value: string }
  | { op: "index"; index: string; member: string; score: number }
  /** With `ifEmpty`, the member stays while that log still holds something. */
  | { op: "unindex"; index: string; member: string; ifEmpty?: string };

export interface Batch {
  guards?: Guard[];
  changes: Change[];
}

export interface Page {
  /** The position of the first item, counted from 0. Defaults to the first that there is. */
  from?: number;
  limit?: number;
}

/**
 * Records, append-only logs and sorted indexes. A read sees only what is durable.
 * While storage is unavailable (a full disk, a Redis outage) calls wait instead of failing.
 */
export interface Store {
  /**
   * The time that all processes agree on, in whole milliseconds since 1970, without a round trip. Use it for any time that
   * is stored or compared with a stored one. It can be set back, so a duration within a process takes `performance.now()`.
   */
  now(): number;
  /** A missing or expired record has no fields. */
  get(record: string): Promise<Fields>;
  /** As `get` for each, in one step that nothing else interrupts. So give it a few hundred at a time. */
  getMany(records: readonly string[]): Promise<Fields[]>;
  /** The first value is always the one at `from`. If that has been trimmed, this rejects with `Trimmed`. */
  range(log: string, page?: Page): Promise<string[]>;
  /** The position that the next value will get. It counts values that were trimmed, but not those that were shifted. */
  length(log: string): Promise<number>;
  /** Lowest score first. */
  members(index: string, page?: Page): Promise<string[]>;
  /** Applies every change, exactly once and durably, or none and resolves with `false` if a guard does not hold. */
  commit(batch: Batch): Promise<boolean>;
  /**
   * Clears deleted data out of the store's files, where a store can. Only `thorough` may take long:
   * `quick` leaves a long part for a moment later, or for the store's closing.
   * Resolves with `false` if a reader, such as a backup, is in the way.
   */
  scrub?(extent: "quick" | "thorough"): Promise<boolean>;
}

/** A read began before the oldest value that a log still has, which is at `start`. */
export class Trimmed extends Error {
  readonly start: number;

  constructor(start: number) {
    super(`The log has been trimmed, and now starts at position ${start}.`);
    this.start = start;
  }
}

/**
 * A trimmed log keeps the position of its oldest value in the field `start` of this record. A log that was never trimmed
 * has none. As it is an ordinary record, a backup, a restore and a migration carry it like any other.
 */
export const startRecordOf = (log: string) => keyOf("log-start", log);

export interface Queue {
  /** Set on one that a process keeps to itself, though others may be using the same store. */
  isPrivate?: true;
  /** Has the session drained soon, and once more if a drain is running now. */
  wake(session: string): Promise<void>;
  /** Starts handing woken sessions to `drain`, which must not reject. */
  work(drain: (session: string) => Promise<void>, concurrency: number): Worker;
  alarms: Alarms;
}

export const RING_AGAIN_MS = 10_000;
export const RINGS_AT_ONCE = 16;

/** An alarm only names a schedule. What is due is in the store, so one that rings early or twice does no harm. */
export interface Alarms {
  /** Rings in one process at that time, and then every `RING_AGAIN_MS` until it is set anew or cleared. */
  set(id: string, atMs: number): Promise<void>;
  clear(id: string): Promise<void>;
  /** When each will ring next. */
  list(): Promise<Map<string, number>>;
  /** Starts handing alarms to `ring`, which must not reject. */
  work(ring: (id: string) => Promise<void>): Worker;
}

export interface Worker {
  /** Takes no more work, and resolves once what is running has ended. */
  close(): Promise<void>;
}

/** Reaches every process, this one included, on a best-effort basis: whatever matters is also stored. */
export interface Broadcast<Event> {
  publish(event: Event): void;
  /** Returns a function that ends the subscription. */
  subscribe(listener: (event: Event) => void): () => void;
}

export interface Backend<Event> {
  store: Store;
  queue: Queue;
  broadcast: Broadcast<Event>;
  /** Whether other processes may be running the bot on the same data. */
  shared: boolean;
  close(): Promise<void>;
}

/** The time since a stored moment, which is none if the clock has been set back past it. */
export function elapsedSince(store: Pick<Store, "now">, atMs: number): number {
  return Math.max(0, store.now() - atMs);
}

/** Joins the parts of a key so that no part, whatever it holds, can pass for two. */
export function keyOf(...parts: string[]): string {
  return parts.map(escapeKeyPart).join(":");
}

export const escapeKeyPart = (part: string) =>
  /[%:]/.test(part) ? part.replaceAll("%", "%25").replaceAll(":", "%3A") : part;

/** Reads a log of JSON values that this program wrote. */
export async function readLog<T>(store: Store, log: string, page?: Page): Promise<T[]> {
  return (await store.range(log, page)).map((value): T => JSON.parse(value));
}

/** Reads from a position or, if that has been trimmed, from the oldest one that is left. `from` says which it was. */
export async function readKept<T>(
  store: Store,
  log: string,
  { from, limit }: Required<Page>,
): Promise<{ from: number; values: T[] }> {
  try {
    return { from, values: await readLog<T>(store, log, { from, limit }) };
  } catch (error) {
    if (!(error instanceof Trimmed)) throw error;
    return readKept(store, log, { from: error.start, limit });
  }
}

export function appendTo(log: string, values: readonly unknown[]): Change {
  return { op: "append", log, values: values.map((value) => JSON.stringify(value)) };
}
