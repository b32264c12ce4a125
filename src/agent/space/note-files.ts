import type { Dirent } from "node:fs";
import type { Steps } from "../../base/slices.js";
import type { Space } from "../../core/tool/context.js";
import { entriesIn } from "./open-file.js";
import { MAX_PATH_DEPTH } from "./space.js";
import { namesIn } from "./text-files.js";
import { MEMORY_FILE } from "./workspace-files.js";

export const NOTES_FOLDER = "memory";

export const isNote = (path: string) =>
  path === MEMORY_FILE || (path.startsWith(`${NOTES_FOLDER}/`) && /\.md$/i.test(path));

/**
 * The paths of a space's notes, and of the folders that they are in. Links to folders further in are not followed,
 * and nor is a folder too deep to write a note in.
 */
export function* listNotes(space: Space): Steps<{ notes: string[]; folders: string[] }> {
  const notes: string[] = namesIn(space.root).filter((name) => name === MEMORY_FILE && isInReach(space, name));
  const folders = [NOTES_FOLDER];

  for (const folder of folders) {
    const mayHoldFolders = folder.split("/").length + 1 < MAX_PATH_DEPTH;
    for (const entry of entriesOf(space, folder)) {
      const path = `${folder}/${entry.name}`;
      if (entry.isDirectory() && mayHoldFolders) folders.push(path);
      if (isNote(path) && (entry.isFile() || (entry.isSymbolicLink() && isInReach(space, path)))) notes.push(path);
      yield;
    }
    yield;
  }
  return { notes, folders };
}

/** Even the number of notes must not tell whether a file outside the space exists. */
function isInReach(space: Space, path: string): boolean {
  try {
    space.resolveForReading(path);
    return true;
  } catch {
    return false;
  }
}

/** A folder that is missing or out of reach holds no notes. */
function entriesOf(space: Space, folder: string): Dirent[] {
  try {
    return entriesIn(space, folder)?.filter(({ name }) => !name.startsWith(".")) ?? [];
  } catch {
    return [];
  }
}
