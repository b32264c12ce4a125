import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import type { Stats } from "node:fs";
import { chmod, rename, rm, rmdir, truncate } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { bytesTakenBy, type Entry, type Survey, surveySpace } from "../../space/survey.js";
import { SYSTEM_PATH } from "./bubblewrap.js";
import type { View } from "./view.js";

const SET_ID_BITS = 0o6000;

/** Stays the same when a file is moved, and differs for a new file that got the number of a deleted one. */
const identityOf = ({ dev, ino, birthtimeMs }: Stats) => `${dev} ${ino} ${birthtimeMs}`;

/** How a space was before a command, and how far the command may fill it. */
export class Baseline {
  readonly maxBytes: number;
  /** The entry as it was, if it was there. */
  readonly find: (entry: Entry) => Entry | undefined;

  private constructor(find: Baseline["find"], maxBytes: number) {
    this.find = find;
    this.maxBytes = maxBytes;
  }

  static of({ entries }: Survey, maxBytes: number): Baseline {
    const known = new Map(entries.map((entry) => [identityOf(entry.info), entry]));
    return new Baseline(({ info }) => known.get(identityOf(info)), maxBytes);
  }

  /** Whatever has not changed since then. No survey could list that, as it would miss what a closed folder holds. */
  static asOf(timeMs: number): Baseline {
    return new Baseline((entry) => (entry.info.ctimeMs < timeMs ? entry : undefined), Infinity);
  }

  /** Whether the command has made a folder in which it could keep files that are not counted. */
  isNewlyUnmeasured(entry: Entry): boolean {
    return entry.isUnmeasured && !this.find(entry)?.isUnmeasured;
  }
}

/**
 * Puts a space in order once a command has ended, and resolves with what the model should know of that. No reader
 * relies on it, as a crash can come first.
 */
export async function tidyUp(view: View, before: Baseline): Promise<string | undefined> {
  const after = await repairAll(view.root, view.hidden, before);
  if (after.bytes <= before.maxBytes) return undefined;
  // Other programs write to a workspace too, so a new file there need not be the command's.
  if (view.space.isWorkspace) return "It added more to the folder than one command may. Remove what is not needed.";
  await shrink(after, before);
  return "The folder was over its size limit, so the largest new files were removed or cut back.";
}

/** Opens what a command has closed, and removes its pipes and its deep trees. Resolves with the space as it then is. */
export async function repairAll(root: string, leaveOut: readonly string[], before: Baseline): Promise<Survey> {
  for (;;) {
    const survey = await surveySpace(root, { leaveOut });
    // A folder that is opened again may hold more that are closed.
    if (!(await repair(survey, before, root))) return survey;
  }
}

/** Resolves with whether the space must be surveyed again. */
async function repair({ entries }: Survey, before: Baseline, root: string): Promise<boolean> {
  let hasChanged = false;
  for (const entry of entries) {
    const { path, info } = entry;
    const old = before.find(entry)?.info;
    const mode = (info.mode & 0o7777 & ~SET_ID_BITS) | (info.isDirectory() ? 0o700 : 0o400);
    const isOrdinary = info.isFile() || info.isDirectory();

    if (isOrdinary && info.mode !== old?.mode && mode !== (info.mode & 0o7777)) {
      // Somebody else's file cannot be changed, and was not the command's either.
      const isRepaired = await chmod(path, mode).then(
        () => true,
        () => false,
      );
      hasChanged ||= isRepaired && entry.isUnmeasured;
    } else if (before.isNewlyUnmeasured(entry) && info.uid === process.getuid?.()) {
      await removeDeepTree(path, root);
      hasChanged = true;
    } else if (info.isFIFO() && !old) {
      await rm(path, { force: true });
    }
  }
  return hasChanged;
}

/** Node cannot remove a tree whose paths are longer than the system takes, and `rm` can. */
async function removeDeepTree(path: Buffer, root: string): Promise<void> {
  const moved = join(root, `.${randomUUID()}.tmp`);
  await rename(path, moved);
  const script = 'chmod -R u+rwx -- "$1"; rm -rf -- "$1"';
  await promisify(execFile)("/bin/sh", ["-c", script, "sh", moved], { env: { PATH: SYSTEM_PATH } });
}

/** Undoes growth until the space fits. Nothing that was there before is removed, or cut below its old size. */
async function shrink({ entries, bytes }: Survey, before: Baseline): Promise<void> {
  const growthOf = (entry: Entry) => {
    const old = before.find(entry);
    return bytesTakenBy(entry.info) - (old ? bytesTakenBy(old.info) : 0);
  };
  // Among equals, a folder comes after what it holds.
  const grown = entries.map((entry) => ({ entry, growth: growthOf(entry) })).reverse();
  let excess = bytes - before.maxBytes;

  for (const { entry, growth } of grown.sort((a, b) => b.growth - a.growth)) {
    if (excess <= 0 || growth <= 0) return;
    const { path, info } = entry;
    const old = before.find(entry)?.info;
    if (old) {
      await chmod(path, info.mode | 0o200);
      await truncate(path, Math.min(old.size, info.size));
    } else {
      // A new folder stays if an old file was moved into it.
      const isRemoved = await (info.isDirectory() ? rmdir(path) : rm(path)).then(
        () => true,
        () => false,
      );
      if (!isRemoved) continue;
    }
    excess -= growth;
  }
}
