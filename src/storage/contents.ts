import type { NatterError } from "../base/errors.js";
import type { Backend, Change, Fields } from "./backend.js";
import type { StoreNote } from "./identity.js";

/** A piece of a store. A long log or index comes as several, in order. */
export type Item =
  | { kind: "record"; key: string; fields: Fields; expiresAtMs?: number }
  | { kind: "log"; key: string; values: string[] }
  | { kind: "index"; key: string; members: [member: string, score: number][] };

/** A piece of a folder, as a backup holds it. A file's bytes come first, and its `file` item closes it. */
export type FileItem =
  | { kind: "folder" }
  | { kind: "link"; target: string }
  | { kind: "bytes"; base64: string }
  | { kind: "file"; mode: number; modifiedAtMs: number };

/** The most values or members in one item. */
export const ITEM_LENGTH = 100;

export type Apply = (changes: Change[]) => Promise<unknown>;

/** A store as a whole, whatever its keys mean. */
export interface Contents {
  /** Everything as it was at one instant, even while others write. */
  read(): AsyncIterable<Item>;
  /** Exchanges everything for what `fill` writes, in one step at its end. If it throws or is killed, nothing changes. */
  replace(fill: (apply: Apply) => Promise<void>): Promise<void>;
  /** Frees the room that a killed `replace` still takes. */
  dropStaged(): Promise<void>;
  /** Sets a few fields of a record, even in a Redis that is full. */
  annotate(record: string, fields: Fields): Promise<void>;
}

export interface OpenedBackend<Event> extends Backend<Event> {
  contents: Contents;
  /** Only for a store that processes share. Rejects if a bot of an older format runs on it, and lets none start meanwhile. */
  withoutOlderBots?(convert: () => Promise<void>): Promise<void>;
  /** Only for a store whose data can vanish under a running process. */
  continuity?: {
    /** From now on, nothing is read from or written to data that does not match the note. */
    expect(note: StoreNote): void;
    /** Resolves when the data no longer matches. The store's calls then never end. */
    lost: Promise<NatterError>;
  };
}

/** What a process opens the data for. One that rewrites it has it to itself, as far as bots and rewrites go. */
export type Use = "run" | "inspect" | "rewrite";

/** The changes that put an item into a store. */
export function changesFor(item: Item, nowMs: number): Change[] {
  switch (item.kind) {
    case "record": {
      const ttlMs = item.expiresAtMs === undefined ? undefined : item.expiresAtMs - nowMs;
      return ttlMs !== undefined && ttlMs <= 0 ? [] : [{ op: "set", record: item.key, fields: item.fields, ttlMs }];
    }
    case "log":
      return [{ op: "append", log: item.key, values: item.values }];
    case "index":
      return item.members.map(([member, score]) => ({ op: "index", index: item.key, member, score }));
  }
}
