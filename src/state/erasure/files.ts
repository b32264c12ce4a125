import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { type FileOwner, findFileKind, foldersToErase } from "../files/kinds.js";
import { type Disk, eraseFiles, filesOf } from "../files/quota.js";
import type { KeptFile } from "../kept-file.js";
import { noteForReview } from "../people/erased.js";

/** Whether a file was put in an agent's workspace, which is the operator's. */
const isInWorkspace = ({ path }: KeptFile) => findFileKind(path)?.erase === undefined;

/** Removes what is kept for a person in any chat, or for a session. A file in a workspace stays, and no longer counts. */
export async function eraseKeptFiles(disk: Disk, owner: { person: string } | { session: string }): Promise<void> {
  const { store, stateDir } = disk;
  if ("person" in owner) {
    const staying = (await filesOf(store, owner.person)).filter(isInWorkspace);
    const items = staying.map(({ path }) => ({ kind: "file" as const, path: resolve(stateDir, path) }));
    if (items.length > 0) await store.commit({ changes: noteForReview(owner.person, items) });
  }
  await eraseFiles(disk, owner, isInWorkspace);
}

export async function eraseFolders({ stateDir }: Disk, owner: FileOwner): Promise<void> {
  for (const folder of foldersToErase(owner)) {
    await rm(join(stateDir, folder), { recursive: true, force: true, maxRetries: 3 });
  }
}
