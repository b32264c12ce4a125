import { appendFileSync, existsSync, lstatSync, readFileSync, realpathSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { decodeText, garbledMessage, isGarbled, markedEncoding } from "../../base/decoding.js";
import { contains } from "../space/space.js";
import { namesIn } from "../space/text-files.js";
import { MEMORY_FILE } from "../space/workspace-files.js";

const STRAY_FILE = "memory.md";

/** Whether a workspace or space has a lower-case `memory.md`, which no model is shown. */
export function hasStrayMemory(folder: string): boolean {
  return namesIn(folder).includes(STRAY_FILE);
}

/**
 * Makes a lower-case `memory.md` part of `MEMORY.md`, and says what it did, or `undefined` if there is none.
 * `MEMORY.md` is only added to, and the other is kept under a new name, so a crash at any point loses nothing.
 */
export function mergeStrayMemory(folder: string): string | undefined {
  if (!hasStrayMemory(folder)) return undefined;
  const [stray, main] = [join(folder, STRAY_FILE), join(folder, MEMORY_FILE)];

  const isAlone = !namesIn(folder).includes(MEMORY_FILE);
  if (isAlone || (!lstatSync(stray).isSymbolicLink() && realpathSync(main) === realpathSync(stray))) {
    renameSync(stray, main);
    return `Renamed ${stray} to ${MEMORY_FILE}.`;
  }

  const odd = [main, stray].find(
    (file) => !statSync(file).isFile() || !contains(realpathSync(folder), realpathSync(file)),
  );
  if (odd) throw new Error(`${odd} is not an ordinary file inside ${folder}, so nothing was merged.`);

  const bytes = readFileSync(main);
  const addition = decodeText(readFileSync(stray)).trim();
  if (isGarbled(addition)) throw new Error(garbledMessage(stray));
  const isThere = `\n${decodeText(bytes).trim()}\n`.includes(`\n${addition}\n`);
  if (addition && !isThere) appendFileSync(main, encodedLike(bytes, `\n\n${addition}\n`));

  let backup = `${stray}.bak`;
  for (let n = 2; existsSync(backup); n += 1) backup = `${stray}.${n}.bak`;
  renameSync(stray, backup);
  return `Merged ${stray} into ${MEMORY_FILE}, and kept it as ${backup}.`;
}

function encodedLike(model: Uint8Array, text: string): Buffer {
  const encoding = markedEncoding(model);
  return encoding === "utf-16be" ? Buffer.from(text, "utf16le").swap16() : Buffer.from(text, encoding);
}
