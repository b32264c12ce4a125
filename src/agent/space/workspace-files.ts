import { join } from "node:path";
import { BoundedCache } from "../../base/bounded-cache.js";
import { garbledNote } from "../../base/decoding.js";
import { head } from "../../base/text.js";
import type { Space } from "../../core/tool/context.js";
import { FolderSpace, SHARED_FILES } from "./space.js";
import { inspect, isSame, namesIn, readText, type Stamp, stampOf } from "./text-files.js";

export const MEMORY_FILE = "MEMORY.md";
export const BOOTSTRAP_FILE = "BOOTSTRAP.md";
export const CHECKLIST = "HEARTBEAT.md";
export const USER_FILE = "USER.md";
export const OWN_FILES = ["TOOLS.md", USER_FILE, CHECKLIST, MEMORY_FILE];

const MAX_CACHED_CHARS = 4 << 20;
const ENTRY_OVERHEAD_CHARS = 200;
const cache = new BoundedCache<{ stamp: Stamp; text: string }>(MAX_CACHED_CHARS);

export interface WorkspaceFile {
  name: string;
  /** As it goes into the prompt, with a marker if it was cut. */
  text: string;
  raw: string;
  injectedChars: number;
}

export interface Folder {
  path: string;
  names: readonly string[];
}

export const openFolder = (path: string): Folder => ({ path, names: namesIn(path) });

/** The files that go into the system prompt. Each is checked for every turn, so an edit shows in the next one. */
export function readWorkspaceFiles(
  space: Space,
  { workspace, own }: { workspace: Folder; own: Folder },
  { perFileChars, totalChars, checklistOnly }: { perFileChars: number; totalChars: number; checklistOnly?: boolean },
): WorkspaceFile[] {
  const files = checklistOnly
    ? readAll(space, workspace, [CHECKLIST])
    : [...readAll(space, workspace, SHARED_FILES), ...readAll(space, own, OWN_FILES)];

  const isNew = space.isWorkspace && !checklistOnly && !files.some(({ name, raw }) => name === MEMORY_FILE && raw);
  if (isNew) files.push(...readAll(space, own, [BOOTSTRAP_FILE]));

  let room = totalChars;
  return files
    .filter(({ raw }) => raw !== "")
    .map(({ name, raw }) => {
      const kept = head(raw, Math.min(perFileChars, room));
      room -= kept.length;
      const marker = kept.length < raw.length ? `\n[${name} is cut here. Use read for the rest.]` : "";
      return { name, text: garbledNote(kept) + kept + marker, raw, injectedChars: kept.length };
    });
}

/** What heartbeats are to look after, or `undefined` if there is no such file. */
export function readChecklist(workspace: string, stateDir: string): string | undefined {
  return readAll(new FolderSpace({ name: null, workspace, stateDir }), openFolder(workspace), [CHECKLIST])[0]?.raw;
}

function readAll(space: Space, folder: Folder, names: readonly string[]): { name: string; raw: string }[] {
  return names.filter((name) => folder.names.includes(name)).map((name) => ({ name, raw: read(space, folder, name) }));
}

function read(space: Space, folder: Folder, name: string): string {
  const path = join(folder.path, name);
  const stamp = stampOf(inspect(path));
  // The workspace and a private space are cached apart, as a symlink may be readable from only one of them.
  const key = `${space.isWorkspace} ${path}`;
  const known = cache.get(key);
  if (known && isSame(known.stamp, stamp)) return known.text;

  const text = readText(space, name)?.trim();
  if (text !== undefined) cache.set(key, { stamp, text }, text.length + ENTRY_OVERHEAD_CHARS);
  return text ?? `[${name} could not be read.]`;
}
