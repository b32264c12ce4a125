import { cpSync, existsSync, realpathSync, rmSync } from "node:fs";
import { join, sep } from "node:path";
import { messageOf, NatterError } from "../../base/errors.js";

/** Throws if writing to `target` would change one of the source's folders. */
export function requireOutside(target: string, folders: readonly string[]): void {
  const within = folders
    .filter(existsSync)
    .find((folder) => (realpathSync(target) + sep).startsWith(realpathSync(folder) + sep));
  if (within)
    throw new NatterError(`Run this in a folder outside ${within}, which must stay as it is.`, { code: "bad_usage" });
}

/** The names must be vacant. Returns a line for each workspace. After a failure no copy is left, so it can run again. */
export function copyWorkspaces(workspaces: ReadonlyMap<string, string>, target: string): string[] {
  try {
    return [...workspaces].map(([name, from]) => {
      if (!existsSync(from)) return `There is no ${from}, so ${name} starts empty.`;
      cpSync(realpathSync(from), join(target, name), { recursive: true, force: false, verbatimSymlinks: true });
      return `Copied ${from} to ${name}.`;
    });
  } catch (cause) {
    for (const name of workspaces.keys()) rmSync(join(target, name), { recursive: true, force: true });
    throw new NatterError(`Cannot copy a workspace (${messageOf(cause)}). Nothing was written.`, {
      code: "cannot_write",
      cause,
    });
  }
}
