import type { Stats } from "node:fs";
import { access, constants, stat } from "node:fs/promises";
import { relative, sep } from "node:path";
import { unlessMissing } from "../../base/errors.js";
import { writeWhole } from "../../base/write-whole.js";
import type { Space } from "../../core/tool/context.js";
import { withoutHostPath } from "../space/space.js";
import { BLOCK_BYTES, surveySpace } from "../space/survey.js";

interface Change {
  space: Space;
  path: string;
  signal: AbortSignal;
  /** Applies to a private space only. */
  maxSpaceBytes: number;
  /** Gets the real path, and the file that is there now. */
  content(real: string, old: Stats | undefined): string | Promise<string>;
}

/** Replaces a file of a space, whole or not at all. A sandboxed command holds the same lock, so it swaps in no link. */
export async function changeFile(change: Change): Promise<void> {
  try {
    await change.space.exclusively(change.signal, (confirmLock) => apply(change, confirmLock));
  } catch (error) {
    throw withoutHostPath(error, "write", change.path);
  }
}

async function apply({ space, path, signal, maxSpaceBytes, content }: Change, confirmLock: () => void): Promise<void> {
  const real = space.resolveForWriting(path);
  const old = await unlessMissing(stat(real));
  if (old && !old.isFile()) throw new Error(`${path} is not an ordinary file.`);
  // Replacing a file takes no right to write it, but a read-only file is meant to stay as it is.
  if (old) await access(real, constants.W_OK);

  const text = await content(real, old);
  if (!space.isWorkspace) {
    const root = space.resolveForWriting(".");
    const mostNewEntries = relative(root, real).split(sep).length;
    const growth = Buffer.byteLength(text) + (old ? -old.size : mostNewEntries * BLOCK_BYTES);
    if (growth > 0 && (await surveySpace(root, { maxBytes: maxSpaceBytes })).bytes + growth > maxSpaceBytes) {
      throw new Error(`This conversation's files may take ${maxSpaceBytes} bytes in all. Shorten some to make room.`);
    }
  }

  signal.throwIfAborted();
  confirmLock();
  await writeWhole(real, text, old && old.mode & 0o777);
}
