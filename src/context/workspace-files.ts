import { existsSync, readdirSync, readFileSync } from "node:fs";
import { head } from "../markdown/clip.js";
import { SHARED_FILES, Space } from "../tools/space.js";

const CHECKLIST = "HEARTBEAT.md";
const OWN_FILES = ["TOOLS.md", "USER.md", CHECKLIST, "MEMORY.md"];

export interface WorkspaceFile {
  name: string;
  /** As it goes into the prompt, with a marker if it was cut. */
  text: string;
  rawChars: number;
  injectedChars: number;
}

/** The files that go into the system prompt. They are read for every turn, so an edit shows in the next one. */
export function readWorkspaceFiles(
  space: Space,
  workspace: string,
  { perFileChars, totalChars, checklistOnly }: { perFileChars: number; totalChars: number; checklistOnly?: boolean },
): WorkspaceFile[] {
  let room = totalChars;
  const names = checklistOnly
    ? present(space.root, [CHECKLIST])
    : [...present(workspace, SHARED_FILES), ...present(space.root, OWN_FILES)];

  return names.flatMap((name) => {
    const raw = readText(space, name);
    if (raw === "") return [];
    const kept = head(raw, Math.min(perFileChars, room));
    room -= kept.length;
    const marker = kept.length < raw.length ? `\n[${name} is cut here. Use read for the rest.]` : "";
    return [{ name, text: kept + marker, rawChars: raw.length, injectedChars: kept.length }];
  });
}

/** What heartbeats are to look after, or `undefined` if there is no such file. */
export function readChecklist(workspace: string, stateDir: string): string | undefined {
  const [name] = present(workspace, [CHECKLIST]);
  return name && readText(new Space({ name: null, workspace, stateDir }), name);
}

/** By listing the folder, as a file system that ignores case would take `memory.md` for `MEMORY.md`. */
function present(folder: string, names: readonly string[]): string[] {
  if (!existsSync(folder)) return [];
  const found = readdirSync(folder);
  return names.filter((name) => found.includes(name));
}

function readText(space: Space, name: string): string {
  try {
    return new TextDecoder()
      .decode(readFileSync(space.resolveForReading(name)))
      .replaceAll("\r\n", "\n")
      .trim();
  } catch {
    return `[${name} could not be read.]`;
  }
}
