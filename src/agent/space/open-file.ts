import { type Dirent, statSync } from "node:fs";
import { type FileHandle, mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { listExactly, openExactly } from "../../base/open-exactly.js";
import { writeWhole } from "../../base/write-whole.js";
import type { Space } from "../../core/tool/context.js";
import type { Readable } from "./mount.js";
import { INBOX_FOLDER, mountAt, withoutHostPath } from "./space.js";

// A sandboxed command may be changing a space while it is read, so a path from `resolveForReading` is opened only here.

export interface OpenFile {
  handle: FileHandle;
  /** As it was when opened. A running command can still make the file longer, so bound what you read. */
  sizeBytes: number;
}

/** Keeps an ordinary file of a space open while `use` runs. Refuses a folder, a pipe, and any way out of the space. */
export async function withFile<T>(space: Readable, path: string, use: (file: OpenFile) => Promise<T>): Promise<T> {
  const { handle } = await openExactly(space.resolveForReading(path)).catch((error: unknown) => {
    throw withoutHostPath(error, "read", path);
  });
  try {
    const info = await handle.stat();
    if (!info.isFile()) throw new Error(`${path} is not an ordinary file.`);
    return await use({ handle, sizeBytes: info.size });
  } finally {
    await handle.close();
  }
}

/** Reads no more than the file held when it was opened. */
export async function bytesOf({ handle, sizeBytes }: OpenFile): Promise<Buffer<ArrayBuffer>> {
  const bytes = Buffer.alloc(sizeBytes);
  const { bytesRead } = await handle.read(bytes, 0, sizeBytes, 0);
  return bytes.subarray(0, bytesRead);
}

/** `undefined` if the path is something other than a folder. */
export function entriesIn(space: Space, path: string): Dirent[] | undefined {
  try {
    const real = space.resolveForReading(path);
    if (!statSync(real).isDirectory()) return undefined;
    const mount = mountAt(space, path)?.open();
    return listExactly(real).filter(({ name }) => mount?.shows(join(real, name)) ?? true);
  } catch (error) {
    throw withoutHostPath(error, "read", path);
  }
}

/** Puts a received file in the space's inbox, whole or not at all, whoever sent it. Returns its path in the space. */
export async function writeToInbox(
  space: Space,
  name: string,
  content: Uint8Array | AsyncIterable<Uint8Array>,
): Promise<string> {
  const folder = join(space.resolveForReading("."), INBOX_FOLDER);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const { handle, pinned } = await openExactly(folder);
  try {
    await writeWhole(join(pinned, basename(name)), content);
    return `${INBOX_FOLDER}/${basename(name)}`;
  } finally {
    await handle.close();
  }
}
