import { existsSync, readdirSync, readFileSync } from "node:fs";
import { head } from "../markdown/clip.js";
import { SHARED_FILES, type Space } from "../tools/space.js";

const OWN_FILES = ["TOOLS.md", "USER.md", "MEMORY.md"];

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
  { perFileChars, totalChars }: { perFileChars: number; totalChars: number },
): WorkspaceFile[] {
  let room = totalChars;

  return [...present(workspace, SHARED_FILES), ...present(space.root, OWN_FILES)].flatMap((name) => {
    const raw = readText(space, name);
    if (raw === "") return [];
    const kept = head(raw, Math.min(perFileChars, room));
    room -= kept.length;
    const marker = kept.length < raw.length ? `\n[${name} is cut here. Use read for the rest.]` : "";
    return [{ name, text: kept + marker, rawChars: raw.length, injectedChars: kept.length }];
  });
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
