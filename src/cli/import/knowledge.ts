import { inspect } from "../../agent/space/text-files.js";
import { isObject, objectOr } from "../../core/config/tree.js";
import { locate } from "./locate.js";
import { type Note, noteEach, type Path, type Section } from "./notes.js";

/** A folder or a file that OpenClaw searched beside the memory. */
export interface ExtraPath {
  written: unknown;
  path: Path;
}

/** They are under `memory.search`, and in earlier releases under `memorySearch`. */
export function extraPathsOf({ memory, memorySearch }: Section, path: Path, note: Note): ExtraPath[] {
  const { search, ...rest } = objectOr(memory);
  noteEach(rest, [...path, "memory"], note);

  const read = (section: unknown, at: Path) => {
    const { extraPaths, ...others } = objectOr(section);
    noteEach(others, at, note, "Natter searches notes by their words, with no settings.");
    return Array.isArray(extraPaths)
      ? extraPaths.map((written, i) => ({ written, path: [...at, "extraPaths", i] }))
      : [];
  };
  return [...read(search, [...path, "memory", "search"]), ...read(memorySearch, [...path, "memorySearch"])];
}

/** The folder stays where it is. */
export function knowledgeFolder(
  { written, path }: ExtraPath,
  from: { folder: string; workspace: string },
  note: Note,
): string | undefined {
  const { path: name, pattern } = isObject(written) ? written : { path: written, pattern: undefined };
  const folder = locate(String(name), from.folder, from.workspace);
  if (pattern !== undefined || !inspect(folder)?.isDirectory()) {
    note(path, "knowledge takes only whole folders that exist.");
    return undefined;
  }
  note(path, `now under knowledge, so everyone who talks to the agent can read all of ${folder}.`);
  return folder;
}
