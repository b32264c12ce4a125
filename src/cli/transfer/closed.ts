import { accessSync, chmodSync, constants, fstatSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { inspect, namesIn } from "../../agent/space/text-files.js";
import { codeOf } from "../../base/errors.js";
import { withPinned } from "../../base/open-exactly.js";
import { UNTIDY } from "../../state/files/paths.js";

// A sandboxed command can close a file or a folder to the bot's own user. The bot opens it again when the command ends,
// but a backup may come while the command runs, or after a crash.

const MAX_REOPENINGS = 10;

/** Runs `read` for a file beneath the folder `top`. `undefined` stands for a file that had to be left out. */
export type Insist = <T>(top: string, file: string, read: () => Promise<T>) => Promise<T | undefined>;

/** Opens what a command has closed. `onLeftOut` is told of a file that a command keeps closing. */
export function despiteCommands(stateDir: string, onLeftOut: (file: string) => void): Insist {
  return async (top, file, read) => {
    for (let reopenings = 0; reopenings < MAX_REOPENINGS; reopenings += 1) {
      try {
        return await read();
      } catch (error) {
        if (codeOf(error) !== "EACCES") throw error;
        const sinceMs = untidySince(stateDir);
        // The bot may have tidied up just now.
        if (sinceMs === Infinity) return await read();
        if (!reopenWay(top, file, sinceMs)) throw error;
      }
    }
    onLeftOut(file);
    return undefined;
  };
}

/** When the earliest command began after which nobody has tidied up. */
function untidySince(stateDir: string): number {
  const folder = join(stateDir, UNTIDY);
  return Math.min(...namesIn(folder).map((name) => inspect(join(folder, name))?.mtimeMs ?? Infinity));
}

/** Returns `false` if something on the way is closed that no command can have closed. */
function reopenWay(top: string, file: string, sinceMs: number): boolean {
  const names = relative(top, file).split(sep).filter(Boolean);
  const way = [top, ...names.map((_, i) => join(top, ...names.slice(0, i + 1)))];
  try {
    return way.every((path) => withPinned(path, (descriptor, pinned) => reopen(descriptor, pinned, sinceMs)));
  } catch (error) {
    // The command has closed a folder again.
    if (codeOf(error) === "EACCES") return true;
    throw error;
  }
}

function reopen(descriptor: number, pinned: string, sinceMs: number): boolean {
  const info = fstatSync(descriptor);
  if (!info.isFile() && !info.isDirectory()) return true;
  try {
    accessSync(pinned, constants.R_OK | (info.isDirectory() ? constants.X_OK : 0));
    return true;
  } catch {
    const { uid, ctimeMs, mode } = fstatSync(descriptor);
    if (uid !== process.getuid?.() || ctimeMs < sinceMs) return false;
    chmodSync(pinned, (mode & 0o777) | (info.isDirectory() ? 0o500 : 0o400));
    return true;
  }
}
