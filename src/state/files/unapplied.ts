import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { SECOND_MS } from "../../base/time.js";
import { writeWhole } from "../../base/write-whole.js";

// A running process keeps a note here for as long as its configuration differs from the file. It writes the note again
// and again, so one that a crash left soon counts for nothing. A process id would not tell containers apart.

export const RENEW_NOTE_MS = 5 * SECOND_MS;
const NOTE_LIFE_MS = 3 * RENEW_NOTE_MS;

/** What a running process has not taken over from the configuration. */
export interface Unapplied {
  /** The settings that have changed, and that take a restart. */
  restartFor: string[];
  /** Why the latest edit was refused. */
  fault?: string;
}

export const unappliedFolder = (stateDir: string) => join(stateDir, "unapplied");

/** Removes the note if there is nothing to say. */
export async function noteUnapplied(stateDir: string, process: string, unapplied: Unapplied): Promise<void> {
  const file = join(unappliedFolder(stateDir), `${process}.json`);
  if (isAnythingIn(unapplied)) await writeWhole(file, JSON.stringify(unapplied), 0o600);
  else rmSync(file, { force: true });
}

export const isAnythingIn = ({ restartFor, fault }: Unapplied) => restartFor.length > 0 || fault !== undefined;

/** Of all the running processes that use this state folder. */
export function readUnapplied(stateDir: string): Unapplied {
  const notes = notesIn(stateDir).flatMap(({ isLive, note }) => (isLive ? note : []));
  return {
    restartFor: [...new Set(notes.flatMap(({ restartFor }) => restartFor))],
    fault: notes.find(({ fault }) => fault)?.fault,
  };
}

export function removeDeadNotes(stateDir: string): void {
  for (const { file, isLive } of notesIn(stateDir)) if (!isLive) rmSync(file, { force: true });
}

function notesIn(stateDir: string): { file: string; isLive: boolean; note: Unapplied }[] {
  const folder = unappliedFolder(stateDir);
  return unlessUnreadable(() => readdirSync(folder)).flatMap((name) =>
    unlessUnreadable(() => {
      const file = join(folder, name);
      const isLive = Date.now() - statSync(file).mtimeMs < NOTE_LIFE_MS;
      return [{ file, isLive, note: JSON.parse(readFileSync(file, "utf8")) }];
    }),
  );
}

/** There may be no folder, and a note may go at any moment. */
function unlessUnreadable<Item>(read: () => Item[]): Item[] {
  try {
    return read();
  } catch {
    return [];
  }
}
