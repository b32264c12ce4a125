import { constants, copyFileSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { messageOf, NatterError } from "../../base/errors.js";
import type { Section } from "./notes.js";

/**
 * The rows of some tables of a SQLite file, by table. A file or a table that is not there has none. It reads a copy,
 * because SQLite writes beside a database even to read it.
 */
export function readTables(file: string, tables: readonly string[]): (table: string) => Section[] {
  if (!existsSync(file)) return () => [];

  const scratch = mkdtempSync(join(tmpdir(), "natter-import-"));
  try {
    const copy = join(scratch, "copy.sqlite");
    for (const suffix of ["", "-wal"].filter((suffix) => existsSync(file + suffix))) {
      copyFileSync(file + suffix, copy + suffix, constants.COPYFILE_FICLONE);
    }
    const rows = readRows(copy, tables);
    return (table) => rows.get(table) ?? [];
  } catch (cause) {
    const message = `Cannot read ${file} (${messageOf(cause)}). Stop OpenClaw, and try again. Nothing was written.`;
    throw new NatterError(message, { code: "bad_config", cause });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function readRows(file: string, tables: readonly string[]): Map<string, Section[]> {
  const db = new DatabaseSync(file);
  try {
    const present = tables.filter((table) => db.prepare("SELECT 1 FROM sqlite_master WHERE name = ?").get(table));
    return new Map(present.map((table) => [table, db.prepare(`SELECT * FROM "${table}"`).all()]));
  } finally {
    db.close();
  }
}
