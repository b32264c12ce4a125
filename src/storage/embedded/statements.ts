import type { DatabaseSyncInstance, StatementSyncInstance } from "@photostructure/sqlite";

// Statements that are safe from two traps of the binding.

type Value = string | number | null;

/** The binding ends text at a NUL, which would make two keys one. So text that holds one is stored as bytes. */
const toCell = (value: Value) => (typeof value === "string" && value.includes("\0") ? Buffer.from(value) : value);

export const textOf = (cell: string | Uint8Array) => (typeof cell === "string" ? cell : Buffer.from(cell).toString());

/** An iterator does not keep its statement alive, and reads freed memory once that has been collected. */
const iterating = new Set<StatementSyncInstance>();

export function prepare(db: DatabaseSyncInstance, sql: string) {
  const statement = db.prepare(sql);
  return {
    run: (...values: Value[]) => statement.run(...values.map(toCell)),
    get: (...values: Value[]) => statement.get(...values.map(toCell)),
    all: (...values: Value[]) => statement.all(...values.map(toCell)),
    *iterate(...values: Value[]) {
      iterating.add(statement);
      try {
        yield* statement.iterate(...values.map(toCell));
      } finally {
        iterating.delete(statement);
      }
    },
  };
}
