import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { type Contents, ITEM_LENGTH, type Item } from "../contents.js";
import { describeStorageFault } from "./faults.js";
import { databaseFile } from "./files.js";
import { prepare, textOf } from "./statements.js";
import { openTables } from "./tables.js";

export function sqliteContents(db: DatabaseSyncInstance, stateDir: string): Contents {
  function attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      throw describeStorageFault(error, stateDir);
    }
  }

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
        // A closed connection lingers, transaction and all, until its statements have been collected.
        if (reader.isTransaction) reader.exec("ROLLBACK");
        reader.close();
      }
    },

    // One transaction, which a crash rolls back, so nothing staged is ever left behind.
    async replace(fill) {
      const tables = openTables(db);
      try {
        attempt(() => db.exec("BEGIN IMMEDIATE; DELETE FROM records; DELETE FROM logs; DELETE FROM indexes"));
        await fill(async (changes) => attempt(() => tables.apply([{ changes }])));
        attempt(() => db.exec("COMMIT"));
      } finally {
        if (db.isTransaction) db.exec("ROLLBACK");
      }
    },

    async dropStaged() {},

    async annotate(record, fields) {
      attempt(() => openTables(db).apply([{ changes: [{ op: "set", record, fields }] }]));
    },
  };
}

function* itemsIn(db: DatabaseSyncInstance): Iterable<Item> {
  const records = prepare(db, "SELECT * FROM records WHERE coalesce(expires_at > ?, 1)");
  for (const { key, fields, expires_at } of records.iterate(Date.now())) {
    yield { kind: "record", key: textOf(key), fields: JSON.parse(fields), expiresAtMs: expires_at ?? undefined };
  }

  const logs = prepare(db, "SELECT key, value FROM logs ORDER BY key, position");
  for (const { key, rows } of runsOf(logs.iterate())) {
    yield { kind: "log", key, values: rows.map(({ value }) => textOf(value)) };
  }

  const indexes = prepare(db, "SELECT * FROM indexes ORDER BY key, score, member");
  for (const { key, rows } of runsOf(indexes.iterate())) {
    yield { kind: "index", key, members: rows.map(({ member, score }) => [textOf(member), score]) };
  }
}

/** Gathers neighbouring rows of one key, as many as fit an item. */
function* runsOf<Row extends { key: string | Uint8Array }>(
  rows: Iterable<Row>,
): Iterable<{ key: string; rows: Row[] }> {
  let run: { key: string; rows: Row[] } | undefined;
  for (const row of rows) {
    const key = textOf(row.key);
    if (run?.key !== key || run.rows.length === ITEM_LENGTH) {
      if (run) yield run;
      run = { key, rows: [] };
    }
    run.rows.push(row);
  }
  if (run) yield run;
}
