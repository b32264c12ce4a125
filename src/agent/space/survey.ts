import { lstatSync, readdirSync, type Stats } from "node:fs";
import { join, sep } from "node:path";
import { codeOf } from "../../base/errors.js";
import { inSlices, type Steps } from "../../base/slices.js";
import { INBOX_FOLDER, MAX_REACHABLE_DEPTH } from "./space.js";

/** What a disk spends on even an empty file or folder. */
export const BLOCK_BYTES = 4096;
/** With one more name, a path is still within the 4,096 bytes that Linux takes. */
const MAX_FOLDER_PATH_BYTES = 3072;

export interface Entry {
  /** In bytes, as a command can make a name that is not UTF-8. */
  path: Buffer;
  info: Stats;
  /** A folder that was not entered, as it is too deep or closed to this user. */
  isUnmeasured: boolean;
}

export interface Survey {
  /** A folder comes before what it holds. */
  entries: Entry[];
  bytes: number;
}

/** A sparse file counts in full, as a backup would hold all of it. */
export const bytesTakenBy = (info: Stats) =>
  BLOCK_BYTES + (info.isFile() ? Math.max(info.size, info.blocks * 512 - BLOCK_BYTES) : 0);

/** Lists a space but for its received files, following no link. It stops once it has found more than `maxBytes`. */
export function surveySpace(root: string, { leaveOut = [], maxBytes = Infinity }: Bounds = {}): Promise<Survey> {
  const skipped = [join(root, INBOX_FOLDER), ...leaveOut].map((path) => Buffer.from(path));
  return inSlices(walk(Buffer.from(root), skipped, maxBytes));
}

interface Bounds {
  leaveOut?: readonly string[];
  maxBytes?: number;
}

function* walk(root: Buffer, skipped: Buffer[], maxBytes: number): Steps<Survey> {
  const survey: Survey = { entries: [], bytes: 0 };
  const top = childAt(root);
  const folders = top ? [{ folder: top, depth: 0 }] : [];
  if (top) survey.entries.push(top);

  for (const { folder, depth } of folders) {
    try {
      folder.isUnmeasured = depth >= MAX_REACHABLE_DEPTH || folder.path.length > MAX_FOLDER_PATH_BYTES;
      for (const name of folder.isUnmeasured ? [] : readdirSync(folder.path, "buffer")) {
        const entry = childAt(Buffer.concat([folder.path, Buffer.from(sep), name]));
        if (!entry || (entry.info.isDirectory() && skipped.some((path) => path.equals(entry.path)))) continue;

        survey.entries.push(entry);
        survey.bytes += bytesTakenBy(entry.info);
        if (survey.bytes > maxBytes) return survey;
        if (entry.info.isDirectory()) folders.push({ folder: entry, depth: depth + 1 });
        yield;
      }
    } catch (error) {
      // Any other error says that the folder has been removed or replaced since it was found.
      folder.isUnmeasured = codeOf(error) === "EACCES";
    }
  }
  return survey;
}

function childAt(path: Buffer): Entry | undefined {
  const info = lstatSync(path, { throwIfNoEntry: false });
  return info && { path, info, isUnmeasured: false };
}
