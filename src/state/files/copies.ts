import { randomUUID } from "node:crypto";
import { openAsBlob } from "node:fs";
import { rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "../../base/errors.js";
import { writeWhole } from "../../base/write-whole.js";
import type { FileFacts } from "../../core/channel/messages.js";
import { COPIES, imageFolder } from "./paths.js";

/** A file to send, as the store refers to it. Its bytes are a copy in the state folder, which every process shares. */
export interface StoredFile extends FileFacts {
  /** The copy's path within `COPIES`. */
  ref: string;
  sizeBytes: number;
  /** In Markdown. */
  caption?: string;
}

export const copyPath = (stateDir: string, ref: string) => join(stateDir, COPIES, ref);

/**
 * Resolves with the copy's `ref`, once it is on disk. Each copy has a name of its own and never changes, so it can be
 * removed as soon as its one message is sent. A crash can leave a copy that nothing refers to, but never the reverse.
 */
export async function saveCopy(
  stateDir: string,
  owner: { session: string; person: string },
  bytes: AsyncIterable<Uint8Array>,
): Promise<string> {
  const ref = `${imageFolder(owner)}/${randomUUID()}`;
  await writeWhole(copyPath(stateDir, ref), bytes);
  return ref;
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

export async function removeCopies(stateDir: string, files: readonly StoredFile[]): Promise<void> {
  await Promise.all(files.map(({ ref }) => rm(copyPath(stateDir, ref), { force: true })));
}
