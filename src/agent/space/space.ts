import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { z } from "zod";
import { codeOf } from "../../base/errors.js";
import { settingsFilesIn } from "../../core/config/files.js";
import type { LockedWork, Space } from "../../core/tool/context.js";
import { spaceName, spacePath, UNTIDY } from "../../state/files/paths.js";
import type { Store } from "../../storage/backend.js";
import { folded } from "./folded.js";
import { withSpaceLocked } from "./lock.js";
import type { Mount } from "./mount.js";
import { entriesDeciding, isOneOf } from "./settings-files.js";
import { inspect } from "./text-files.js";

/** These files of the workspace shape every conversation, so everyone may read them. */
export const SHARED_FILES = ["AGENTS.md", "SOUL.md", "IDENTITY.md"];
export const SHARED = [...SHARED_FILES, "skills"];
/** Where received files are kept. They have a quota of their own, so in a private space only Natter writes there. */
export const INBOX_FOLDER = "inbox";

/** The most names in the path of a new file, counted from the space's root, and the most bytes. */
export const MAX_PATH_DEPTH = 16;
export const MAX_PATH_BYTES = 512;
/** Other programs may make deeper files. The system's time to resolve a path grows with the square of its depth. */
export const MAX_REACHABLE_DEPTH = 64;

const SETTINGS_FILE = /\.(env|json5?|ya?ml)$/i;

// Unlike `.min` and `.max`, `.refine` adds nothing to the JSON Schema that is sent with every request.
export const filePath = z
  .string()
  .refine(({ length }) => length > 0 && length <= 4096, "must have 1 to 4096 characters.");

export interface SpaceOptions {
  /** `null` is the workspace itself. */
  name: string | null;
  workspace: string;
  stateDir: string;
  /** Further files of the workspace that this space may read. */
  alsoShared?: readonly string[];
  mounts?: readonly Mount[];
  /** Where the configuration and `.env` are read from. */
  settingsFiles?: readonly string[];
  /** Given where other processes may change the same files. */
  sharedStore?: Store;
}

/** A space on the local file system. A private one also reads the workspace's shared files. */
export class FolderSpace implements Space {
  readonly root: string;
  readonly isWorkspace: boolean;
  readonly mounts: readonly Mount[];
  readonly settingsFiles: readonly string[];
  readonly #name: string | null;
  readonly #store: Store | undefined;
  readonly #workspace: string;
  readonly #stateDir: string;
  readonly #shared: readonly string[];

  constructor({
    name,
    workspace,
    stateDir,
    alsoShared = [],
    mounts = [],
    settingsFiles = [],
    sharedStore,
  }: SpaceOptions) {
    this.root = name === null ? workspace : join(stateDir, spacePath(name));
    this.isWorkspace = name === null;
    this.mounts = mounts;
    this.settingsFiles = settingsFiles;
    this.#name = name;
    this.#store = sharedStore;
    this.#workspace = workspace;
    this.#stateDir = stateDir;
    this.#shared = [...SHARED, ...alsoShared];
  }

  /** The file that exists from the start of a sandboxed command until this space has been tidied after it. */
  get untidyMark(): string {
    return join(this.#stateDir, UNTIDY, this.#name ?? spaceName(this.#workspace));
  }

  resolveForReading(path: string): string {
    mkdirSync(this.root, { recursive: true, mode: 0o700 });
    const { target, boundaries } = this.#locate(path);
    const mount = mountAt(this, path);
    if (mount) return mount.open().resolveForReading(relative(this.root, target));
    const real = realPath(target);

    // A workspace may contain the state directory, and that holds everyone's conversations.
    const state = realPath(this.#stateDir);
    const isWithin = (folder: string) => contains(folder, real) && !(contains(state, real) && contains(folder, state));
    if (!boundaries.every(isWithin)) throw new Error(`${path} is outside the files of this conversation.`);
    // A command cannot see the settings in a workspace, but could link a file of the prompt to them.
    if (/\.md$/i.test(target) && SETTINGS_FILE.test(real)) throw new Error(`${path} is a link to a file of settings.`);
    // The name counts too, as an editor may replace the file between one look and the next.
    const closed = this.#closedFiles();
    const isNamed = closed.some((file) => basename(file) === basename(real) && realPath(file) === real);
    if (isNamed || isOneOf(closed, real)) throw closedError(path);
    return real;
  }

  resolveForWriting(path: string): string {
    const readOnly = () => new Error(`${path} is shared, and read-only in this conversation.`);
    if (this.#locate(path).isShared || mountAt(this, path)) throw readOnly();
    const real = this.resolveForReading(path);
    if (mountedWithin(this).some((folder) => contains(folder, real))) throw readOnly();
    const deciding = this.#closedFiles().flatMap(entriesDeciding);
    if (deciding.some((entry) => folded(real).startsWith(folded(entry)) && !inspect(entry)?.isDirectory())) {
      throw closedError(path);
    }
    const inside = relative(realPath(this.root), real);
    if (!this.isWorkspace && inside.split(sep)[0] === INBOX_FOLDER) {
      throw new Error(`${path} is among the received files, which are read-only. Write to another folder.`);
    }
    const isWithinLimits = inside.split(sep).length <= MAX_PATH_DEPTH && Buffer.byteLength(inside) <= MAX_PATH_BYTES;
    if (isWithinLimits || existsSync(real)) return real;
    throw new Error(`A new file's path may have ${MAX_PATH_DEPTH} parts and ${MAX_PATH_BYTES} bytes at most.`);
  }

  exclusively(signal: AbortSignal, work: LockedWork): Promise<void> {
    return withSpaceLocked({ name: this.#name, root: this.root, store: this.#store, signal }, work);
  }

  /** The workspace's own would be read by a `natter` command that is run there. */
  #closedFiles(): string[] {
    return [...this.settingsFiles, ...settingsFilesIn(this.#workspace)];
  }

  #locate(path: string): { target: string; boundaries: string[]; isShared?: boolean } {
    const target = resolve(this.root, path);
    const inside = relative(this.root, target);
    const names = inside.split(sep);
    if (names.length > MAX_REACHABLE_DEPTH) {
      throw new Error(`That path is too deep. Keep to ${MAX_PATH_DEPTH} parts at most.`);
    }

    const [first = ""] = names;
    if (this.isWorkspace || !this.#shared.includes(first)) return { target, boundaries: [realPath(this.root)] };

    const top = realPath(join(this.#workspace, first));
    // A shared file that was linked to a folder would open that folder to everyone.
    if (first !== "skills" && inspect(top)?.isDirectory()) {
      throw new Error(`${first} is not an ordinary file.`);
    }

    // A shared name may be a link, but not out of the workspace, as a command may have made it. Links further in must
    // stay within what it leads to.
    return {
      target: join(this.#workspace, inside),
      boundaries: [realPath(this.#workspace), top],
      isShared: true,
    };
  }
}

const mountsOf = (space: Space) => (space instanceof FolderSpace ? space.mounts : []);

/** The mounted folder that a path leads into. */
export function mountAt(space: Space, path: string): Mount | undefined {
  return mountsOf(space).find(({ at }) => contains(join(space.root, at), resolve(space.root, path)));
}

/** The real paths of the mounted folders that lie in the space itself, and so can be reached by a second path. */
export function mountedWithin(space: Space): string[] {
  return mountsOf(space)
    .map(({ path }) => realPath(path))
    .filter((folder) => contains(realPath(space.root), folder));
}

const closedError = (path: string) => new Error(`${path} is a file of the bot's settings, which this tool cannot use.`);

/** Rewords an error of the file system, whose own message would show where on the host the space is. */
export function withoutHostPath(error: unknown, verb: "read" | "write", path: string): unknown {
  const code = codeOf(error);
  if (code === undefined) return error;
  const isMissing = verb === "read" && (code === "ENOENT" || code === "ENOTDIR");
  return new Error(isMissing ? `There is no ${path}.` : `Cannot ${verb} ${path} (${code}).`);
}

/** Resolves links even in a path that does not exist, so that "not found" gives away nothing about what is outside. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (codeOf(error) === undefined || dirname(path) === path) throw error;
    return join(realPath(dirname(path)), basename(path));
  }
}

export function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}
