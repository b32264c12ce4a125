import { cpSync, existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { SKILLS_FOLDER } from "../../agent/context/skills.js";
import { messageOf, NatterError } from "../../base/errors.js";

export interface Workspace {
  from: string;
  /** Where each entry of its `skills/` comes from, by its path there. */
  skills: ReadonlyMap<string, string>;
  /** Takes the place of its `HEARTBEAT.md`. */
  checklist: string | undefined;
}

/** Throws if writing to `target` would change one of the source's folders. */
export function requireOutside(target: string, folders: readonly string[]): void {
  const within = folders
    .filter(existsSync)
    .find((folder) => (realpathSync(target) + sep).startsWith(realpathSync(folder) + sep));
  if (within)
    throw new NatterError(`Run this in a folder outside ${within}, which must stay as it is.`, { code: "bad_usage" });
}

/** The names must be vacant. Returns a line for each workspace. After a failure no copy is left, so it can run again. */
export function copyWorkspaces(workspaces: ReadonlyMap<string, Workspace>, target: string): string[] {
  try {
    return [...workspaces].map(([name, workspace]) => {
      copyWorkspace(workspace, join(target, name));
      const { from, skills } = workspace;
      const count = [...skills.values()].filter((path) => existsSync(join(path, "SKILL.md"))).length;
      const copied = existsSync(from) ? `Copied ${from} to ${name}.` : `There is no ${from} to copy to ${name}.`;
      return count > 0 ? `${copied} Skills in ${name}/${SKILLS_FOLDER}: ${count}.` : copied;
    });
  } catch (cause) {
    for (const name of workspaces.keys()) rmSync(join(target, name), { recursive: true, force: true });
    throw new NatterError(`Cannot copy a workspace (${messageOf(cause)}). Nothing was written.`, {
      code: "cannot_write",
      cause,
    });
  }
}

// What is replaced is removed first: it may be a link, and writing through that would change the source.
function copyWorkspace({ from, skills, checklist }: Workspace, to: string): void {
  copy(from, to);
  rmSync(join(to, SKILLS_FOLDER), { recursive: true, force: true });
  for (const [path, source] of skills) copy(source, join(to, SKILLS_FOLDER, path));

  if (checklist === undefined) return;
  mkdirSync(to, { recursive: true });
  rmSync(join(to, "HEARTBEAT.md"), { force: true });
  writeFileSync(join(to, "HEARTBEAT.md"), checklist);
}

function copy(from: string, to: string): void {
  if (existsSync(from)) cpSync(realpathSync(from), to, { recursive: true, force: false, verbatimSymlinks: true });
}
