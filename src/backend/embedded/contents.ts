import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { type Contents, ITEM_LENGTH, type Item } from "../contents.js";
import { describeStorageFault } from "./faults.js";
import { databaseFile } from "./files.js";

export function sqliteContents(db: DatabaseSyncInstance, stateDir: string): Contents {
  return {
    // On a connection of its own, whose transaction sees nothing that is written after it began.
    async *read() {
      const reader = new DatabaseSync(databaseFile(stateDir), { readOnly: true });
      try {
        reader.exec("BEGIN");
        yield* itemsIn(reader);
      } catch (error) {
        throw describeStorageFault(error, stateDir);
      } finally {
        reader.close();
      }
    },

    async clear(keep) {
      db.exec("DELETE FROM logs; DELETE FROM indexes");
      db.prepare("DELETE FROM records WHERE key <> ?").run(keep);
    },
  };
}

function* itemsIn(db: DatabaseSyncInstance): Iterable<Item> {
  const records = db.prepare("SELECT * FROM records WHERE coalesce(expires_at > ?, 1)");
  for (const { key, fields, expires_at } of records.iterate(Date.now())) {
    yield { kind: "record", key, fields: JSON.parse(fields), expiresAtMs: expires_at ?? undefined };
  }

  const logs = db.prepare("SELECT key, value FROM logs ORDER BY key, position");
  for (const { key, rows } of runsOf(logs.iterate())) {
    yield { kind: "log", key, values: rows.map(({ value }) => value) };
  }

  const indexes = db.prepare("SELECT * FROM indexes ORDER BY key, score, member");
  for (const { key, rows } of runsOf(indexes.iterate())) {
    yield { kind: "index", key, members: rows.map(({ member, score }) => [member, score]) };
  }
}

/** Gathers neighbouring rows of one key, as many as fit an item. */
function* runsOf<Row extends { key: string }>(rows: Iterable<Row>): Iterable<{ key: string; rows: Row[] }> {
  let run: { key: string; rows: Row[] } | undefined;
  for (const row of rows) {
    if (run?.key !== row.key || run.rows.length === ITEM_LENGTH) {
      if (run) yield run;
      run = { key: row.key, rows: [] };
    }
    run.rows.push(row);
  }
  if (run) yield run;
}
