import { join } from "node:path";

export const databaseFile = (stateDir: string) => join(stateDir, "natter.db");

export const lockFile = (stateDir: string) => join(stateDir, "natter.lock");

/** All that this backend may keep in the state directory. */
export function embeddedFiles(stateDir: string): string[] {
  return [lockFile(stateDir), ...["", "-wal", "-shm", "-journal"].map((suffix) => databaseFile(stateDir) + suffix)];
}
