import { closeSync, constants, type Dirent, existsSync, openSync, readdirSync, readlinkSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { lazily } from "./lazily.js";

// Between resolving a path and opening it, another program can swap a folder on the way for a link. These functions take
// a path with no link in it, open it, and then ask Linux where the descriptor really leads. Other systems cannot say.

const DESCRIPTORS = "/proc/self/fd";
// Opening a named pipe would otherwise wait for a writer.
const FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK | constants.O_NOCTTY;

/** Linux's `O_PATH`, which Node does not name. It takes no permission on the file itself. */
const PIN_ONLY = 0o10000000 | constants.O_NOFOLLOW;

const hasDescriptorPaths = lazily(() => process.platform === "linux" && existsSync(DESCRIPTORS));

/** Returns a path that keeps leading to what was opened. Throws `ELOOP`, as `O_NOFOLLOW` does, if a link was followed. */
function confirm(descriptor: number, real: string): string {
  if (!hasDescriptorPaths()) return real;
  const pinned = `${DESCRIPTORS}/${descriptor}`;
  // A file that has just been replaced is still the one that was asked for.
  if ([real, `${real} (deleted)`].includes(readlinkSync(pinned))) return pinned;
  throw Object.assign(new Error(`${real} was moved, or is behind a link.`), { code: "ELOOP" });
}

/** Opens a real path for reading. The caller checks what kind of file it is, and closes it. */
export async function openExactly(real: string): Promise<{ handle: FileHandle; pinned: string }> {
  const handle = await open(real, FLAGS);
  try {
    return { handle, pinned: confirm(handle.fd, real) };
  } catch (error) {
    await handle.close();
    throw error;
  }
}

/** Keeps a real path open for reading while `use` runs. */
export function withOpened<T>(real: string, use: (descriptor: number, pinned: string) => T, flags = FLAGS): T {
  const descriptor = openSync(real, flags);
  try {
    return use(descriptor, confirm(descriptor, real));
  } finally {
    closeSync(descriptor);
  }
}

/** As `withOpened`, for a file that may not be readable. A link is pinned itself. Only Linux can do this. */
export function withPinned<T>(real: string, use: (descriptor: number, pinned: string) => T): T {
  return withOpened(real, use, PIN_ONLY);
}

export function listExactly(real: string): Dirent[] {
  if (!hasDescriptorPaths()) return readdirSync(real, { withFileTypes: true });
  return withOpened(real, (_, pinned) => readdirSync(pinned, { withFileTypes: true }));
}
