import type { Backend, Change, Fields } from "./backend.js";

/** A piece of a store. A long log or index comes as several, in order. */
export type Item =
  | { kind: "record"; key: string; fields: Fields; expiresAtMs?: number }
  | { kind: "log"; key: string; values: string[] }
  | { kind: "index"; key: string; members: [member: string, score: number][] };

/** The most values or members in one item. */
export const ITEM_LENGTH = 100;

/** A store as a whole, whatever its keys mean. */
export interface Contents {
  /** Everything as it was at one instant, even while others write. */
  read(): AsyncIterable<Item>;
  /** Removes everything but one record. */
  clear(keep: string): Promise<void>;
}

export interface OpenedBackend<Event> extends Backend<Event> {
  contents: Contents;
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
