import type { DatabaseSyncInstance } from "@photostructure/sqlite";
import { NatterError } from "../../base/errors.js";
import type { Logger } from "../../base/logging/logger.js";
import { MINUTE_MS, SECOND_MS } from "../../base/time.js";
import type { Batch, Page, Store } from "../backend.js";
import { describeStorageFault } from "./faults.js";
import { Scrubber } from "./scrubber.js";
import { openTables, type Tables } from "./tables.js";

const RETRY_MS = SECOND_MS;
const PURGE_EVERY_MS = MINUTE_MS;

interface Pending {
  batch: Batch;
  resolve(applied: boolean): void;
  reject(error: unknown): void;
}

/** All the batches of one event-loop turn share a transaction, and so one wait for the disk. */
export class SqliteStore implements Store {
  readonly #db: DatabaseSyncInstance;
  readonly #tables: Tables;
  readonly #scrubber: Scrubber;
  readonly #stateDir: string;
  readonly #log: Logger;
  #pending: Pending[] = [];
  #retry: NodeJS.Timeout | undefined;
  #nextPurgeMs = 0;

  constructor(db: DatabaseSyncInstance, stateDir: string, log: Logger) {
    this.#db = db;
    this.#tables = openTables(db);
    this.#scrubber = new Scrubber(db, stateDir, log);
    this.#stateDir = stateDir;
    this.#log = log;
  }

  now(): number {
    return Date.now();
  }

  async get(record: string) {
    return this.#open().get(record);
  }

  async getMany(records: readonly string[]) {
    const { get } = this.#open();
    // Outside a transaction, each read would lock and unlock the file.
    this.#db.exec("BEGIN");
    try {
      return records.map(get);
    } finally {
      if (this.#db.isTransaction) this.#db.exec("COMMIT");
    }
  }

  async range(log: string, page?: Page) {
    return this.#open().range(log, page);
  }

  async length(log: string) {
    return this.#open().length(log);
  }

  async members(index: string, page?: Page) {
    return this.#open().members(index, page);
  }

  commit(batch: Batch): Promise<boolean> {
    return new Promise((resolve, reject) => {
      this.#open();
      if (this.#pending.push({ batch, resolve, reject }) === 1) setImmediate(() => this.#flush());
    });
  }

  async scrub(extent: "quick" | "thorough"): Promise<boolean> {
    try {
      this.#open().purgeExpired();
      return extent === "quick" ? this.#scrubber.quickly() : this.#scrubber.thoroughly();
    } catch (error) {
      const fault = describeStorageFault(error, this.#stateDir);
      if (!fault.retryable) throw fault;
      this.#log.warn(`Erased data may still be in the database's file, so this will be tried again. ${fault.message}`);
      return false;
    }
  }

  close(): void {
    this.#flush();
    clearTimeout(this.#retry);
    for (const { reject } of this.#pending.splice(0)) reject(closedError());
    this.#scrubber.finish();
    this.#foldInLog();
    this.#db.close();
  }

  /** So that whoever copies natter.db alone, after a stop, has everything. */
  #foldInLog(): void {
    try {
      this.#db.exec("PRAGMA wal_checkpoint(PASSIVE)");
    } catch {
      // On a full disk the data stays in the log, where the next start finds it.
    }
  }

  #open(): Tables {
    if (!this.#db.isOpen) throw closedError();
    return this.#tables;
  }

  #flush(): void {
    if (this.#pending.length === 0) return;
    try {
      const results = this.#transact();
      for (const [i, { resolve }] of this.#pending.splice(0).entries()) resolve(results[i] === true);
      if (this.#retry) this.#log.info("The state can be written again; carrying on.");
      clearTimeout(this.#retry);
      this.#retry = undefined;
    } catch (error) {
      this.#holdOrReject(error);
    }
  }

  #transact(): boolean[] {
    try {
      this.#db.exec("BEGIN IMMEDIATE");
      const results = this.#tables.apply(this.#pending.map(({ batch }) => batch));
      if (performance.now() >= this.#nextPurgeMs) {
        this.#nextPurgeMs = performance.now() + PURGE_EVERY_MS;
        this.#tables.purgeExpired();
      }
      this.#db.exec("COMMIT");
      return results;
    } finally {
      if (this.#db.isTransaction) this.#db.exec("ROLLBACK");
    }
  }

  /** Holding the batches keeps answers that were paid for, and leaves new messages unacknowledged on their platform. */
  #holdOrReject(error: unknown): void {
    const fault = describeStorageFault(error, this.#stateDir);
    if (!fault.retryable) {
      for (const { reject } of this.#pending.splice(0)) reject(fault);
      return;
    }
    if (!this.#retry) this.#log.error({ code: fault.code }, `${fault.message} Natter waits, and loses nothing.`);
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => this.#flush(), RETRY_MS);
  }
}

function closedError(): NatterError {
  return new NatterError("Natter stopped before this could be stored.", { code: "closed" });
}
