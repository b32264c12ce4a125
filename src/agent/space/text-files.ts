import { existsSync, fstatSync, readdirSync, readSync, type Stats, statSync } from "node:fs";
import { decodeText, withoutNuls } from "../../base/decoding.js";
import { withOpened } from "../../base/open-exactly.js";
import type { Readable } from "./mount.js";

/** No more than this is read of one file. */
export const MAX_FILE_BYTES = 2 << 20;
/** File times move in ticks, so a file that changed this recently may change again and keep its time. */
const TICK_MS = 20;

/**
 * A fingerprint that changes when the file does. `undefined` if the file changed too recently for its times to tell.
 */
export type Stamp = string | undefined;

export function stampOf(info: Stats | undefined): Stamp {
  if (!info) return "absent";
  const isSettled = Math.abs(Date.now() - info.ctimeMs) > TICK_MS;
  return isSettled ? `${info.ino} ${info.size} ${info.mtimeMs} ${info.ctimeMs}` : undefined;
}

export const isSame = (before: Stamp, now: Stamp) => now !== undefined && now === before;

/** Follows links. A file that cannot be reached counts as absent. */
export function inspect(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/**
 * Lists a folder. Names are checked against the list, as a file system that ignores case would take `memory.md` for
 * `MEMORY.md`.
 */
export function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}

/** `undefined` for what is not a text file within the space's reach. */
export function readText(space: Readable, path: string): string | undefined {
  try {
    const bytes = withOpened(space.resolveForReading(path), readStart);
    return bytes && withoutNuls(decodeText(bytes));
  } catch {
    return undefined;
  }
}

function readStart(descriptor: number): Uint8Array | undefined {
  const info = fstatSync(descriptor);
  if (!info.isFile()) return undefined;
  const bytes = Buffer.allocUnsafe(Math.min(info.size, MAX_FILE_BYTES));
  return bytes.subarray(0, readSync(descriptor, bytes));
}
