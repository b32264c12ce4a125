import { existsSync } from "node:fs";
import * as fs from "node:fs/promises";
import { dirname, join } from "node:path";
import { codeOf, messageOf, NatterError, unlessMissing } from "../base/errors.js";
import { writeWhole } from "../base/write-whole.js";
import type { FileItem, OpenedBackend } from "./contents.js";
import { readMeta } from "./format.js";
import { stagingFolder } from "./identity.js";

/** What a restore is about to do to the files. The position of each in `files` names its staged and its former content. */
interface Plan {
  /** The id that the store has once the restore has taken effect. */
  storeId: string;
  /** The folders to make, parents first. */
  folders: string[];
  /** `was` identifies the file that is to be overwritten, if there is one. */
  files: { file: string; was?: string }[];
}

const planFile = (folder: string) => join(folder, "plan.json");
const stagedFile = (folder: string, position: number) => join(folder, `${position}.new`);
const formerFile = (folder: string, position: number) => join(folder, `${position}.old`);

/**
 * The files of a restore, which change together with the store or not at all.
 *
 * - Nothing outside the staging folder changes until every file and the plan are on disk.
 * - A file that is overwritten is kept in the staging folder.
 * - The restore takes effect when the store is swapped, which comes last. Until then `settleRestore` can undo it.
 * - Staged files have short names, so a file at the longest path that the system takes needs no longer one.
 */
export class Staging {
  readonly #folder: string;
  readonly #plan: Plan;
  readonly #knownFolders = new Set<string>();

  static async begin(stateDir: string, storeId: string): Promise<Staging> {
    await fs.mkdir(stagingFolder(stateDir), { recursive: true, mode: 0o700 });
    return new Staging(stagingFolder(stateDir), storeId);
  }

  private constructor(folder: string, storeId: string) {
    this.#folder = folder;
    this.#plan = { storeId, folders: [], files: [] };
  }

  /** Takes entries in the order in which they were read, each with the path that it is bound for. */
  async add(file: string, entry: FileItem): Promise<void> {
    if (entry.kind === "folder") return this.#planFolder(file);
    const staged = stagedFile(this.#folder, this.#plan.files.length);
    if (entry.kind === "bytes") return fs.appendFile(staged, Buffer.from(entry.base64, "base64"), { mode: 0o600 });

    if (entry.kind === "link") await fs.symlink(entry.target, staged);
    else {
      await fs.appendFile(staged, "", { flush: true });
      await fs.chmod(staged, entry.mode & 0o777);
      await fs.utimes(staged, new Date(), new Date(entry.modifiedAtMs));
    }
    await this.#planFile(file);
  }

  async addText(file: string, text: string): Promise<void> {
    await fs.writeFile(stagedFile(this.#folder, this.#plan.files.length), text, { mode: 0o600, flush: true });
    await this.#planFile(file);
  }

  async putInPlace(): Promise<void> {
    const { folders, files } = this.#plan;
    await writeWhole(planFile(this.#folder), JSON.stringify(this.#plan));
    await flush(this.#folder);

    for (const folder of folders) await fs.mkdir(folder, { mode: 0o700 });
    for (const [position, { file, was }] of files.entries()) {
      if (was) await keepAs(file, formerFile(this.#folder, position));
      await move(stagedFile(this.#folder, position), file);
    }
    const changed = [...folders, ...files.map(({ file }) => file)].map(dirname);
    for (const folder of new Set([this.#folder, ...changed])) await flush(folder);
  }

  async #planFile(file: string): Promise<void> {
    this.#planFolder(dirname(file));
    this.#plan.files.push({ file, was: await stampOf(file) });
  }

  #planFolder(folder: string): void {
    if (this.#knownFolders.has(folder)) return;
    this.#knownFolders.add(folder);
    if (existsSync(folder)) return;
    this.#planFolder(dirname(folder));
    this.#plan.folders.push(folder);
  }
}

type Stored = Pick<OpenedBackend<unknown>, "store" | "contents">;

/** Whether a restore has changed files, and has not changed the store to match. */
export async function isHalfRestored(stateDir: string, storage: Stored): Promise<boolean> {
  return (await unfinishedPlan(stateDir, storage)) !== undefined;
}

async function unfinishedPlan(stateDir: string, { store }: Stored): Promise<Plan | undefined> {
  const text = await unlessMissing(fs.readFile(planFile(stagingFolder(stateDir)), "utf8"));
  if (text === undefined) return undefined;
  const plan: Plan = JSON.parse(text);
  return plan.storeId === (await readMeta(store)).id ? undefined : plan;
}

/**
 * Clears up after a restore, however it ended, and says whether it had to be undone. No restore may be running.
 * It can be broken off and repeated, and several processes may do it at once.
 */
export async function settleRestore(stateDir: string, storage: Stored): Promise<boolean> {
  const folder = stagingFolder(stateDir);
  if (!existsSync(folder)) return false;

  const plan = await unfinishedPlan(stateDir, storage);
  if (plan) {
    await undo(folder, plan).catch((cause) => {
      const message = `Cannot undo an unfinished restore (${messageOf(cause)}). Put that right, and try again.`;
      throw new NatterError(message, { code: "state_unfinished", cause });
    });
  }
  await storage.contents.dropStaged();
  await fs.rm(planFile(folder), { force: true });
  await fs.rm(folder, { recursive: true, force: true });
  return plan !== undefined;
}

async function undo(folder: string, { folders, files }: Plan): Promise<void> {
  for (const [position, { file, was }] of files.entries()) {
    // A file that the restore could not change, as on a read-only volume, cannot be changed back either.
    if ((await stampOf(file)) === was) continue;
    await unlessMissing(was ? move(formerFile(folder, position), file) : fs.unlink(file));
  }
  // A folder that somebody has put something else in stays.
  for (const made of folders.toReversed()) await fs.rmdir(made).catch(() => {});
}

async function stampOf(file: string): Promise<string | undefined> {
  const stats = await unlessMissing(fs.lstat(file));
  return stats && `${stats.ino}:${stats.ctimeMs}`;
}

/** `kept` is whole as soon as it exists. */
async function keepAs(file: string, kept: string): Promise<void> {
  await renameOr(file, kept, async () => {
    await copy(file, `${kept}.partial`);
    await fs.rename(`${kept}.partial`, kept);
  });
}

async function move(from: string, to: string): Promise<void> {
  await renameOr(from, to, async () => {
    // Between volumes, a rename does not get as far as noticing that there is nothing to move.
    await fs.lstat(from);
    await fs.rm(to, { force: true });
    await copy(from, to);
  });
}

/** A workspace may lie on another volume than the state folder. */
function renameOr(from: string, to: string, betweenVolumes: () => Promise<void>): Promise<void> {
  return fs.rename(from, to).catch((error) => (codeOf(error) === "EXDEV" ? betweenVolumes() : Promise.reject(error)));
}

async function copy(from: string, to: string): Promise<void> {
  await fs.cp(from, to, { verbatimSymlinks: true, preserveTimestamps: true });
  if ((await fs.lstat(to)).isFile()) await flush(to);
}

async function flush(path: string): Promise<void> {
  // Windows syncs nothing that was opened for reading.
  if (process.platform === "win32") return;
  const handle = await fs.open(path);
  await handle.sync().finally(() => handle.close());
}
