import { type Dirent, readdirSync } from "node:fs";
import type { Steps } from "../../base/slices.js";
import type { Space } from "../../core/tool/context.js";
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
  const notes: string[] = namesIn(space.root).filter((name) => name === MEMORY_FILE);
  const folders = [NOTES_FOLDER];

  for (const folder of folders) {
    const mayHoldFolders = folder.split("/").length + 1 < MAX_PATH_DEPTH;
    for (const entry of entriesOf(space, folder)) {
      const path = `${folder}/${entry.name}`;
      if (entry.isDirectory() && mayHoldFolders) folders.push(path);
      if (!entry.isDirectory() && isNote(path)) notes.push(path);
    }
    yield;
  }
  return { notes, folders };
}

/** A folder that is missing or out of reach holds no notes. */
function entriesOf(space: Space, folder: string): Dirent[] {
  try {
    const entries = readdirSync(space.resolveForReading(folder), { withFileTypes: true });
    return entries.filter(({ name }) => !name.startsWith("."));
  } catch {
    return [];
  }
}
