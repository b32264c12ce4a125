import type { DatabaseSyncInstance } from "@photostructure/sqlite";
import { type Batch, type Change, type Fields, type Guard, type Page, startRecordOf, Trimmed } from "../backend.js";
import { prepare, textOf } from "./statements.js";

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, fields TEXT NOT NULL, expires_at INTEGER) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS records_by_expiry ON records (expires_at) WHERE expires_at IS NOT NULL;
  CREATE TABLE IF NOT EXISTS logs (key TEXT, position INTEGER, value TEXT NOT NULL, PRIMARY KEY (key, position));
  CREATE TABLE IF NOT EXISTS indexes (key TEXT, member TEXT, score REAL, PRIMARY KEY (key, member)) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS indexes_by_score ON indexes (key, score, member);
`;

// The `position` column only orders a log's rows. What callers see is counted from the log's first row and its start record.
const FIRST_POSITION = "(SELECT min(position) FROM logs WHERE key = ?1)";
const NEXT_POSITION = "coalesce((SELECT max(position) + 1 FROM logs WHERE key = ?1), 0)";
const LENGTH = `${NEXT_POSITION} - coalesce(${FIRST_POSITION}, 0)`;
// With a bare parameter as its limit, SQLite compiles a statement anew for each value.
const AT_MOST = "LIMIT ?3 + 0";
const NO_LIMIT = -1;

interface StoredRecord {
  fields: Record<string, string>;
  expiresAtMs: number | null;
  isEdited?: true;
}

export type Tables = ReturnType<typeof openTables>;

/** The store's three structures as SQL. All of it is synchronous; the caller owns the transaction. */
export function openTables(db: DatabaseSyncInstance) {
  db.exec(SCHEMA);
  const sql = {
    get: prepare(db, "SELECT fields, expires_at FROM records WHERE key = ? AND coalesce(expires_at > ?, 1)"),
    // An upsert changes a row in place, and writes no page if the row is the same. REPLACE would delete and insert it.
    put: prepare(db, "INSERT INTO records VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET fields = ?2, expires_at = ?3"),
    delete: prepare(db, "DELETE FROM records WHERE key = ?"),
    purge: prepare(db, "DELETE FROM records WHERE expires_at <= ?"),
    range: prepare(
      db,
      `SELECT value FROM logs WHERE key = ?1 AND position >= ${FIRST_POSITION} + ?2 ORDER BY position ${AT_MOST}`,
    ),
    length: prepare(db, `SELECT ${LENGTH} AS length`),
    // In one statement, so that another process cannot trim the log between the two reads.
    end: prepare(db, `SELECT ${LENGTH} + coalesce((SELECT fields ->> 'start' FROM records WHERE key = ?2), 0) AS end`),
    append: prepare(db, `INSERT INTO logs VALUES (?1, ${NEXT_POSITION}, ?2)`),
    shift: prepare(db, `DELETE FROM logs WHERE key = ?1 AND position < ${FIRST_POSITION} + ?2`),
    overwrite: prepare(db, `UPDATE logs SET value = ?3 WHERE key = ?1 AND position = ${FIRST_POSITION} + ?2`),
    find: prepare(db, "SELECT position FROM logs WHERE key = ? AND value = ? ORDER BY position LIMIT 1"),
    remove: prepare(db, "DELETE FROM logs WHERE key = ? AND position = ?"),
    // In two steps, through negative positions, as no two rows may have one position even for a moment.
    lift: prepare(db, "UPDATE logs SET position = -position WHERE key = ? AND position > ?"),
    lower: prepare(db, "UPDATE logs SET position = -position - 1 WHERE key = ? AND position < 0"),
    members: prepare(db, `SELECT member FROM indexes WHERE key = ?1 ORDER BY score, member ${AT_MOST} OFFSET ?2`),
    // A member that keeps its score, as most do, leaves no page to write.
    index: prepare(
      db,
      "INSERT INTO indexes VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET score = ?3 WHERE score != ?3",
    ),
    unindex: prepare(
      db,
      "DELETE FROM indexes WHERE key = ? AND member = ? AND NOT EXISTS (SELECT 1 FROM logs WHERE key = ?)",
    ),
  };

  /** Empty outside `apply`. Within it, a record is read and written once, however many guards and changes name it. */
  const inHand = new Map<string, StoredRecord>();

  function load(record: string): StoredRecord {
    const held = inHand.get(record);
    if (held) return held;
    const row = sql.get.get(record, Date.now());
    return { fields: row ? JSON.parse(row.fields) : {}, expiresAtMs: row?.expires_at ?? null };
  }

  function hold(record: string): StoredRecord {
    const stored = load(record);
    inHand.set(record, stored);
    return stored;
  }

  function edit(record: string, update: (fields: Record<string, string>) => void, ttlMs?: number): void {
    const stored = hold(record);
    update(stored.fields);
    stored.isEdited = true;
    if (isEmpty(stored.fields)) stored.expiresAtMs = null;
    else if (ttlMs !== undefined) stored.expiresAtMs = Date.now() + ttlMs;
  }

  function save({ fields, expiresAtMs, isEdited }: StoredRecord, record: string): void {
    if (!isEdited) return;
    if (isEmpty(fields)) sql.delete.run(record);
    else sql.put.run(record, JSON.stringify(fields), expiresAtMs);
  }

  const startOf = (log: string) => Number(load(startRecordOf(log)).fields.start ?? 0);

  /** Reads again if another process trimmed the log meanwhile. */
  function withStart<T>(log: string, read: (start: number) => T): T {
    const start = startOf(log);
    const result = read(start);
    return startOf(log) === start ? result : withStart(log, read);
  }

  function trim(log: string, before: number): void {
    const start = startOf(log);
    const count = Math.min(before - start, sql.length.get(log).length);
    if (count <= 0) return;
    sql.shift.run(log, count);
    edit(startRecordOf(log), (fields) => addAmounts(fields, { start: count }));
  }

  function remove(log: string, value: string): void {
    const row = sql.find.get(log, value);
    if (!row) return;
    sql.remove.run(log, row.position);
    sql.lift.run(log, row.position);
    sql.lower.run(log);
  }

  function change(step: Change): void {
    switch (step.op) {
      case "set":
        edit(step.record, (fields) => setFields(fields, step.fields), step.ttlMs);
        break;
      case "add":
        edit(step.record, (fields) => addAmounts(fields, step.amounts));
        break;
      case "delete":
        inHand.set(step.record, { fields: {}, expiresAtMs: null, isEdited: true });
        break;
      case "append":
        for (const value of step.values) sql.append.run(step.log, value);
        break;
      case "shift":
        sql.shift.run(step.log, step.count);
        break;
      case "trim":
        trim(step.log, step.before);
        break;
      case "overwrite":
        sql.overwrite.run(step.log, step.position - startOf(step.log), step.value);
        break;
      case "remove":
        remove(step.log, step.value);
        break;
      case "index":
        sql.index.run(step.index, step.member, step.score);
        break;
      case "unindex":
        sql.unindex.run(step.index, step.member, step.ifEmpty ?? null);
        break;
    }
  }

  return {
    get: (record: string): Fields => load(record).fields,

    range(log: string, { from, limit = NO_LIMIT }: Page = {}): string[] {
      const read = (skip: number) => sql.range.all(log, skip, limit).map((row) => textOf(row.value));
      if (from === undefined || limit === 0) return read(0);
      return withStart(log, (start) => {
        if (from < start) throw new Trimmed(start);
        return read(from - start);
      });
    },

    length: (log: string): number => sql.end.get(log, startRecordOf(log)).end,

    members: (index: string, { from = 0, limit = NO_LIMIT }: Page = {}): string[] =>
      sql.members.all(index, from, limit).map((row) => textOf(row.member)),

    /** Applies the batches in order, and tells for each whether its guards held. */
    apply(batches: readonly Batch[]): boolean[] {
      try {
        const results = batches.map(({ guards = [], changes }) => {
          const holds = guards.every((guard) => passes(hold(guard.record).fields, guard));
          if (holds) changes.forEach(change);
          return holds;
        });
        inHand.forEach(save);
        return results;
      } finally {
        inHand.clear();
      }
    },

    purgeExpired: (): void => void sql.purge.run(Date.now()),
  };
}

const isEmpty = (fields: Fields) => Object.keys(fields).length === 0;

function passes(fields: Fields, guard: Guard): boolean {
  if ("field" in guard) return (fields[guard.field] ?? null) === guard.equals;
  return guard.sumOf.reduce((sum, field) => sum + Number(fields[field] ?? 0), 0) <= guard.atMost;
}

function setFields(fields: Record<string, string>, values: Record<string, string | null>): void {
  for (const [field, value] of Object.entries(values)) {
    if (value === null) delete fields[field];
    else fields[field] = value;
  }
}

function addAmounts(fields: Record<string, string>, amounts: Record<string, number>): void {
  for (const [field, amount] of Object.entries(amounts)) {
    fields[field] = String(BigInt(fields[field] ?? 0) + BigInt(amount));
  }
}
