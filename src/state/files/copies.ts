import { randomUUID } from "node:crypto";
import { openAsBlob } from "node:fs";
import { rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "../../base/errors.js";
import { writeWhole } from "../../base/write-whole.js";
import type { KeptFile } from "../kept-file.js";
import type { StoredFile } from "../outbox/stored-file.js";
import { COPIES, imageFolder } from "./paths.js";
import { type Claim, type Disk, keepFile, releaseFile } from "./quota.js";

export const copyPath = (stateDir: string, ref: string) => join(stateDir, COPIES, ref);

/**
 * Resolves once the copy is on disk and counted against its quota, or with `undefined` if that has no room. Each copy has a
 * name of its own and never changes, so it can be removed as soon as its one message is sent. A crash can leave a copy
 * that nothing refers to, but never the reverse.
 */
export async function saveCopy(
  disk: Disk,
  { person, session, outbox, ...terms }: Claim & Pick<KeptFile, "outbox">,
  bytes: AsyncIterable<Uint8Array>,
): Promise<Pick<StoredFile, "ref" | "kept"> | undefined> {
  const ref = `${imageFolder({ session, person })}/${randomUUID()}`;
  const path = copyPath(disk.stateDir, ref);
  await writeWhole(path, bytes);

  const { size: sizeBytes } = await stat(path);
  const kept: KeptFile = { pool: "outgoing", path: `${COPIES}/${ref}`, sizeBytes, person, session, outbox };
  if (await keepFile(disk, kept, terms, async () => {})) return { ref, kept };
  await rm(path, { force: true });
  return undefined;
}

/** The copy's bytes, which stay on disk until they are read. `undefined` if it has been removed. */
export async function openCopy(stateDir: string, { ref, mediaType }: StoredFile): Promise<Blob | undefined> {
  const path = copyPath(stateDir, ref);
  try {
    // `openAsBlob` does not say why it failed.
    await stat(path);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
  return openAsBlob(path, { type: mediaType });
}

export async function removeCopies(disk: Disk, files: readonly StoredFile[]): Promise<void> {
  await Promise.all(files.map(({ kept }) => releaseFile(disk, kept)));
}
