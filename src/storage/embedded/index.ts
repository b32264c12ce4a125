import { mkdirSync } from "node:fs";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { NatterError } from "../../base/errors.js";
import type { Logger } from "../../base/logging/logger.js";
import type { OpenedBackend } from "../contents.js";
import { localBroadcast } from "../local-broadcast.js";
import { localQueue } from "../local-queue.js";
import { sqliteContents } from "./contents.js";
import { describeStorageFault, isBusy } from "./faults.js";
import { databaseFile, lockFile } from "./files.js";
import { SqliteStore } from "./store.js";

const BUSY_TIMEOUT_MS = 2000;
// Twice its usual size. A large upload or a long backup makes it grow, and SQLite would keep that room for good.
const WAL_KEPT_BYTES = 8 << 20;

export interface EmbeddedOptions {
  stateDir: string;
  log: Logger;
  /** Whether this process runs the bot. An admin command does not, and may open the state beside one that does. */
  exclusive: boolean;
}

export function openEmbedded<Event>({ stateDir, log, exclusive }: EmbeddedOptions): OpenedBackend<Event> {
  let lock: DatabaseSyncInstance | undefined;
  try {
    mkdirSync(stateDir, { recursive: true, mode: 0o700 });
    lock = exclusive ? takeLock(stateDir) : undefined;
    const db = new DatabaseSync(databaseFile(stateDir), { timeout: BUSY_TIMEOUT_MS });
    db.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = ${WAL_KEPT_BYTES}`);
    // Deleted rows are overwritten, so that what is erased cannot be read from the file.
    db.exec("PRAGMA secure_delete = ON");
    const store = new SqliteStore(db, stateDir, log);

    return {
      store,
      contents: sqliteContents(db, stateDir),
      queue: localQueue(),
      broadcast: localBroadcast(),
      shared: false,
      async close() {
        store.close();
        lock?.close();
      },
    };
  } catch (error) {
    lock?.close();
    throw describeStorageFault(error, stateDir);
  }
}

/** The operating system frees this lock when the process dies, so a crash leaves nothing stale behind. */
function takeLock(stateDir: string): DatabaseSyncInstance {
  const lock = new DatabaseSync(lockFile(stateDir), { timeout: 0 });
  try {
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    return lock;
  } catch (cause) {
    lock.close();
    if (!isBusy(cause)) throw cause;
    throw new NatterError(
      `Another Natter is already running on ${stateDir}. Stop it first, or give this one its own --state-dir.`,
      { code: "state_locked", cause },
    );
  }
}
