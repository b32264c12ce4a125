import { codeOf, messageOf, NatterError } from "../../base/errors.js";

const SQLITE = { busy: 5, ioError: 10, corrupt: 11, full: 13, notADatabase: 26 };

function sqliteCode(error: unknown): number | undefined {
  const code = error instanceof Error && "errcode" in error ? error.errcode : undefined;
  // The upper bits only refine the kind.
  return typeof code === "number" ? code & 0xff : undefined;
}

export function isBusy(error: unknown): boolean {
  return sqliteCode(error) === SQLITE.busy;
}

export function describeStorageFault(cause: unknown, stateDir: string): NatterError {
  if (cause instanceof NatterError) return cause;
  const code = sqliteCode(cause);

  if (code === SQLITE.full || code === SQLITE.ioError || codeOf(cause) === "ENOSPC") {
    const problem = code === SQLITE.ioError ? "is full or failing" : "is full";
    const message = `The disk that holds ${stateDir} ${problem}. Free some space.`;
    return new NatterError(message, { code: "disk_full", retryable: true, cause });
  }
  if (code === SQLITE.busy) {
    const message = `Another program is writing to the database in ${stateDir}. Close it.`;
    return new NatterError(message, { code: "state_busy", retryable: true, cause });
  }
  if (code === SQLITE.corrupt || code === SQLITE.notADatabase) {
    const message = `The database in ${stateDir} is damaged. Restore it from a backup once you have moved it away, or start without it with --fresh.`;
    return new NatterError(message, { code: "state_damaged", cause });
  }
  const message = `Cannot keep state in ${stateDir} (${messageOf(cause)}). Check that it is a folder this user can write.`;
  return new NatterError(message, { code: "state_unusable", cause });
}
