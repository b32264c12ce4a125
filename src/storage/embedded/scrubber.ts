import type { DatabaseSyncInstance } from "@photostructure/sqlite";
import { type Logger, logFault } from "../../base/logging/logger.js";
import { SECOND_MS } from "../../base/time.js";
import { describeStorageFault } from "./faults.js";

const QUICKLY_REWRITTEN_BYTES = 16 << 20;
/** Lets an erasure be answered first, and a run of them share one rewrite. */
const REWRITE_AFTER_MS = 10 * SECOND_MS;
/** A rewrite holds up the whole bot, and anybody may ask to be erased. */
const REST_PER_MS_OF_REWRITING = 500;

/**
 * Clears deleted rows out of the database's files. `secure_delete` overwrites a row where it is, but copies stay in the log, and
 * in the unused middle of pages that it was once moved from. Only rewriting the whole file takes those.
 */
export class Scrubber {
  readonly #db: DatabaseSyncInstance;
  readonly #stateDir: string;
  readonly #log: Logger;
  #planned: NodeJS.Timeout | undefined;
  #restsUntilMs = 0;

  constructor(db: DatabaseSyncInstance, stateDir: string, log: Logger) {
    this.#db = db;
    this.#stateDir = stateDir;
    this.#log = log;
  }

  /** Empties the log now. A small file is rewritten now too, and a large one soon. */
  quickly(): boolean {
    const { bytes } = this.#db
      .prepare("SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size")
      .get();
    if (bytes <= QUICKLY_REWRITTEN_BYTES) return this.thoroughly();

    const waitMs = Math.max(REWRITE_AFTER_MS, this.#restsUntilMs - performance.now());
    this.#planned ??= setTimeout(() => this.finish(), waitMs).unref();
    return this.#emptyLog();
  }

  thoroughly(): boolean {
    clearTimeout(this.#planned);
    this.#planned = undefined;
    const startMs = performance.now();
    this.#db.exec("VACUUM");
    const isDone = this.#emptyLog();
    const endMs = performance.now();
    this.#restsUntilMs = endMs + (endMs - startMs) * REST_PER_MS_OF_REWRITING;
    return isDone;
  }

  /** Does the rewrite that is planned, if one is. */
  finish(): void {
    try {
      if (this.#planned) this.thoroughly();
    } catch (error) {
      logFault(this.#log, describeStorageFault(error, this.#stateDir), "rewriting the database");
    }
  }

  #emptyLog(): boolean {
    return this.#db.prepare("PRAGMA wal_checkpoint(TRUNCATE)").get().busy === 0;
  }
}
