import { createHash } from "node:crypto";
import { createReadStream, readlinkSync, type Stats } from "node:fs";
import * as fs from "node:fs/promises";
import { basename, dirname, join, relative, sep } from "node:path";
import type { Setup } from "../../app/services.js";
import { codeOf, NatterError, unlessMissing } from "../../base/errors.js";
import { listExactly, openExactly, withOpened } from "../../base/open-exactly.js";
import type { FileEntry } from "./archive.js";
import type { Insist } from "./closed.js";

/** The folders that a backup covers, by names that still hold on a machine with other paths. */
export type Roots = ReadonlyMap<string, string>;

export function rootsOf({ stateDir, agents }: Setup): Roots {
  const workspaces = [...agents.byId.values()].map(({ id, workspace }) => [`agent ${id}`, workspace] as const);
  return new Map([["state", stateDir], ...workspaces]);
}

type Attempt = <T>(file: string, read: () => Promise<T>) => Promise<T | undefined>;

/** Each file once, even where one root lies inside another. Links are kept as links, and not followed. */
export async function* readFiles(
  roots: Roots,
  leaveOut: readonly string[],
  insist: Insist = (_top, _file, read) => read(),
): AsyncIterable<FileEntry> {
  const names = new Map<string, string>();
  for (const [root, folder] of roots) {
    const real = await unlessMissing(fs.realpath(folder));
    if (real && !names.has(real)) names.set(real, root);
  }
  const unwanted = await Promise.all(leaveOut.map(withRealFolder));
  const skipped = new Set([...names.keys(), ...unwanted]);

  async function* walk(root: string, folder: string, prefix: string, attempt: Attempt): AsyncIterable<FileEntry> {
    for (const found of (await attempt(folder, async () => listExactly(folder))) ?? []) {
      const [file, path] = [join(folder, found.name), prefix + found.name];
      if (skipped.has(file)) continue;

      if (found.isFile()) yield* readOne(file, { root, path }, attempt);
      else if (found.isSymbolicLink()) yield* readLink(file, { root, path }, attempt);
      else if (found.isDirectory()) {
        yield { kind: "folder", root, path };
        yield* walk(root, file, `${path}/`, attempt);
      }
    }
  }

  for (const [folder, root] of names) {
    yield* walk(root, folder, "", (file, read) => unlessChanged(() => insist(folder, file, read)));
  }
}

async function withRealFolder(file: string): Promise<string> {
  const folder = dirname(file);
  return join((await unlessMissing(fs.realpath(folder))) ?? folder, relative(folder, file));
}

/**
 * A sandboxed command may replace an entry with a link, a pipe or a file after it was listed, and a crash may leave a
 * tree of its making that is deeper than a path can name. Neither may stop everyone's backup.
 */
async function unlessChanged<T>(read: () => Promise<T>): Promise<T | undefined> {
  try {
    return await read();
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ELOOP", "ENXIO", "EINVAL", "ENAMETOOLONG"].includes(codeOf(error) ?? ""))
      return undefined;
    throw error;
  }
}

async function* readLink(
  file: string,
  location: { root: string; path: string },
  attempt: Attempt,
): AsyncIterable<FileEntry> {
  const target = await attempt(file, async () =>
    withOpened(dirname(file), (_, folder) => readlinkSync(join(folder, basename(file)))),
  );
  if (target !== undefined) yield { kind: "link", ...location, target };
}

async function* readOne(
  file: string,
  location: { root: string; path: string },
  attempt: Attempt,
): AsyncIterable<FileEntry> {
  const { handle } = (await attempt(file, () => openExactly(file))) ?? {};
  if (!handle) return;
  const info = await handle.stat();
  if (!info.isFile()) return await handle.close();

  const { mode, mtimeMs } = info;
  const hash = createHash("sha256");
  for await (const bytes of handle.createReadStream()) {
    hash.update(bytes);
    yield { kind: "bytes", ...location, base64: bytes.toString("base64") };
  }
  yield { kind: "file", ...location, mode, modifiedAtMs: mtimeMs, sha256: hash.digest("hex") };
}

/** Throws if an entry cannot be put at `file`, or would overwrite something different without `replace`. */
export async function checkFile(file: string, entry: FileEntry, replace: boolean): Promise<void> {
  const present = await unlessMissing(fs.lstat(file));
  if (!present) return;

  if (present.isDirectory() !== (entry.kind === "folder")) throw inTheWay(file);
  if (replace || (await isSame(file, present, entry))) return;
  throw new NatterError(`${file} differs from the backup's. To overwrite it, add --replace. Nothing was changed.`, {
    code: "state_exists",
  });
}

async function isSame(file: string, present: Stats, entry: FileEntry): Promise<boolean> {
  if (entry.kind === "link") return present.isSymbolicLink() && (await fs.readlink(file)) === entry.target;
  if (entry.kind !== "file" || !present.isFile()) return entry.kind === "folder";
  const hash = createHash("sha256");
  for await (const bytes of createReadStream(file)) hash.update(bytes);
  return hash.digest("hex") === entry.sha256;
}

/**
 * Finds where each entry belongs, which is never behind a link, as that could lead anywhere. An entry has no
 * destination if its path is too long for this system.
 */
export function destinationFinder(roots: Roots): (entry: FileEntry) => Promise<string | undefined> {
  const checked = new Set<string>();

  async function requireFolders(top: string, folder: string): Promise<void> {
    if (folder.length <= top.length || checked.has(folder)) return;
    await requireFolders(top, dirname(folder));
    if ((await unlessMissing(fs.lstat(folder)))?.isDirectory() === false) throw inTheWay(folder);
    checked.add(folder);
  }

  return async ({ root, path }) => {
    const top = roots.get(root);
    if (!top) {
      const message = `The backup holds the workspace of ${root}, which is not configured. Add it to agents.list.`;
      throw new NatterError(message, { code: "bad_backup" });
    }
    const file = join(top, path);
    if (relative(top, file).split(sep).join("/") !== path) {
      throw new NatterError(`This system cannot name a file ${path}.`, { code: "bad_backup" });
    }

    try {
      await requireFolders(top, dirname(file));
      await unlessMissing(fs.lstat(file));
      return file;
    } catch (error) {
      if (codeOf(error) === "ENAMETOOLONG") return undefined;
      throw error;
    }
  };
}

function inTheWay(file: string): NatterError {
  const message = `${file} is a folder in the backup or here, but not in both. Move it away.`;
  return new NatterError(message, { code: "state_exists" });
}
