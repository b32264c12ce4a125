import type { LockedWork } from "../../core/tool/context.js";
import type { Store } from "../../storage/backend.js";
import { acquireLease } from "../../storage/lease.js";

interface Lock {
  /** `null` is a workspace. */
  name: string | null;
  root: string;
  /** Absent where this process is the only one. */
  store: Store | undefined;
  signal: AbortSignal;
}

/** The latest work on each space in this process. */
const latest = new Map<string, Promise<void>>();

/** Runs one change to a space at a time. Threads and jobs share a space, and two edits at once would lose the first. */
export async function withSpaceLocked(lock: Lock, work: LockedWork): Promise<void> {
  const done = Promise.allSettled([latest.get(lock.root)]).then(() => withLease(lock, work));
  latest.set(lock.root, done);
  try {
    await done;
  } finally {
    if (latest.get(lock.root) === done) latest.delete(lock.root);
  }
}

async function withLease({ name, store, signal }: Lock, work: LockedWork): Promise<void> {
  if (!store) return work(() => {});

  // All workspaces have one lease: agents may share a folder, and machines may mount it under different paths.
  const lease = await acquireLease(store, name === null ? "workspaces" : `space ${name}`, { signal, onWait() {} });
  try {
    await work(() => {
      if (!lease.isHeld())
        throw new Error("Nothing was changed, as another worker may be changing the file. Try again.");
    });
  } finally {
    await lease.release();
  }
}
