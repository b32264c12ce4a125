import { createHash } from "node:crypto";
import { constants, open, readdir, realpath } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { codeOf } from "../../base/errors.js";
import type { ZipEntry } from "../../base/zip.js";
import type { Holdings } from "../../state/erasure/holdings.js";
import { oldImagesIn } from "../../state/erasure/old-images.js";
import { mainSessionOf } from "../../state/erasure/session-chats.js";
import { IMAGES, spaceName, spacePath } from "../../state/files/paths.js";
import type { Disk } from "../../state/files/quota.js";
import { allEntries } from "../../state/sessions/look-back.js";

/** Windows reads a backslash as a folder's end, and refuses the others. */
const portable = (name: string) => name.replace(/[\p{Cc}\\:*?"<>|]/gu, "_");

/** The person's private spaces, with their notes, and the files that they sent or were sent in their own chats. */
export async function* filesIn(disk: Disk, holdings: Holdings): AsyncGenerator<ZipEntry> {
  const stateDir = await realpath(disk.stateDir);
  const spaces = [...new Set(holdings.ownSessions.map((session) => spaceName(mainSessionOf(session))))];
  const exported = new Set<string>();

  for (const space of spaces) {
    const root = await realpath(join(stateDir, spacePath(space))).catch(unlessGone);
    if (!root) continue;
    for await (const names of walk(root)) {
      const path = join(root, ...names);
      // A sandbox could have put a link in the place of a folder since it was listed.
      const content = (await realpath(path).catch(unlessGone)) === path ? await readPlainFile(path) : undefined;
      exported.add(path);
      if (content) yield { path: ["notes", space, ...names.map(portable)].join("/"), content };
    }
  }

  const kept = holdings.files.filter(
    ({ pool, session }) => pool !== "outgoing" || holdings.ownSessions.includes(session),
  );
  const files: { path: string; digest?: string }[] = [...kept, ...(await oldImagesOf(disk, holdings))];
  for (const [i, { path: stored, digest }] of files.entries()) {
    const path = resolve(stateDir, stored);
    const content = exported.has(path) ? undefined : await readPlainFile(path);
    exported.add(path);
    // In a shared folder, a file that has been changed may hold somebody else's words.
    if (!content || (digest && digest !== createHash("sha256").update(content).digest("hex"))) continue;
    yield { path: `files/${i + 1}-${portable(basename(path))}`, content };
  }
}

async function oldImagesOf({ store }: Disk, { person, ownSessions, sharedSessions }: Holdings) {
  const names: string[] = [];
  for (const session of [...ownSessions, ...sharedSessions]) {
    for await (const { entry } of allEntries(store, session)) {
      if (entry.type === "user" && entry.person === person) names.push(...oldImagesIn(entry));
    }
  }
  return names.map((name) => ({ path: `${IMAGES}/${name}` }));
}

/** The plain files under a folder, each as the names that lead to it. It follows no link. */
async function* walk(folder: string, names: string[] = []): AsyncGenerator<string[]> {
  for (const entry of (await readdir(folder, { withFileTypes: true }).catch(unlessGone)) ?? []) {
    if (entry.isDirectory()) yield* walk(join(folder, entry.name), [...names, entry.name]);
    else if (entry.isFile()) yield [...names, entry.name];
  }
}

async function readPlainFile(path: string): Promise<Buffer | undefined> {
  const handle = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(unlessGone);
  try {
    return (await handle?.stat())?.isFile() ? await handle?.readFile() : undefined;
  } finally {
    await handle?.close();
  }
}

function unlessGone(error: unknown): undefined {
  if (!["ENOENT", "ENOTDIR", "ELOOP", "ENXIO"].some((code) => code === codeOf(error))) throw error;
}
