import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Space } from "../../../core/tool/context.js";
import { UNTIDY } from "../../../state/files/paths.js";
import type { Store } from "../../../storage/backend.js";
import { FolderSpace, realPath } from "../../space/space.js";
import { inspect } from "../../space/text-files.js";
import { Baseline, repairAll } from "./leftovers.js";

// A crash can come between a command and the tidying of its space. A folder that the command closed would then stop
// that space's turns, its erasure and everybody's backup. So a space is marked before each command, and a mark that is
// found under the space's lock is one that a crash left.

export function markUntidy(space: Space): void {
  if (!(space instanceof FolderSpace)) return;
  mkdirSync(dirname(space.untidyMark), { recursive: true, mode: 0o700 });
  writeFileSync(space.untidyMark, "");
}

export function markTidy(space: Space): void {
  if (space instanceof FolderSpace) rmSync(space.untidyMark, { force: true });
}

/** Tidies a space if it is marked. The caller holds its lock. What has changed since the mark is taken for the command's. */
export async function recoverSpace(space: Space, hidden: readonly string[]): Promise<void> {
  if (!(space instanceof FolderSpace)) return;
  const mark = inspect(space.untidyMark);
  if (!mark) return;

  await repairAll(realPath(space.root), hidden, Baseline.asOf(mark.mtimeMs));
  markTidy(space);
}

interface Host {
  stateDir: string;
  workspaces: readonly string[];
  /** Given where other processes may be running commands. */
  sharedStore?: Store;
}

/** Tidies every space that is marked. */
export async function recoverSpaces({ workspaces, ...host }: Host, signal: AbortSignal): Promise<void> {
  const folder = join(host.stateDir, UNTIDY);
  const hidden = [host.stateDir, ...workspaces].map(realPath);
  const shared = workspaces.map((workspace) => new FolderSpace({ ...host, name: null, workspace }));

  await Promise.all(
    readdirSync(folder).map((name) => {
      const marked = shared.find(({ untidyMark }) => untidyMark === join(folder, name));
      // Nothing is read through a private space here, so it needs no workspace.
      const space = marked ?? new FolderSpace({ ...host, name, workspace: "" });
      return space.exclusively(signal, () => recoverSpace(space, hidden));
    }),
  );
}
