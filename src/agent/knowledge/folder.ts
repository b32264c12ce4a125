import { basename, join, relative, resolve, sep } from "node:path";
import type { Mount, OpenMount } from "../space/mount.js";
import { NOTES_FOLDER } from "../space/note-files.js";
import { contains, INBOX_FOLDER, realPath } from "../space/space.js";
import { inspect } from "../space/text-files.js";

/**
 * Hidden files, installed packages, Office's lock files, and whatever is named like a bot's settings or a copy of them.
 * Kubernetes keeps the files of a mounted folder under names that begin with two dots, so those do not count as hidden.
 */
const KEPT_OUT = /^\.(?!\.)|^node_modules$|^~\$|\.env(\.|~?$)|^natter\b.*\.(json5?|ya?ml)\b/i;

/** Where a bot keeps what is not for everyone. */
export interface PrivateLocations {
  stateDir: string;
  workspaces: readonly string[];
  /** The state folder, the workspaces, and each file that settings may be read from. */
  privatePaths: readonly string[];
}

/** One folder of an agent's `knowledge`. It decides what everyone who talks to that agent may read there. */
export class KnowledgeFolder implements Mount {
  readonly at: string;
  readonly path: string;
  readonly #privateLocations: () => PrivateLocations;

  constructor(path: string, privateLocations: () => PrivateLocations) {
    this.at = `knowledge/${basename(path)}`;
    this.path = path;
    this.#privateLocations = privateLocations;
  }

  /** Whether it lies in a workspace, where Natter itself may yet make or restore it. */
  get isInWorkspace(): boolean {
    return this.#privateLocations().workspaces.some((workspace) => contains(workspace, this.path));
  }

  /** Why it cannot be shared at all. Links can change, so this is asked again at each use. */
  objection(root = realPath(this.path)): string | undefined {
    const { stateDir, workspaces } = this.#privateLocations();
    const state = realPath(stateDir);
    let isOwners = false;

    for (const workspace of workspaces) {
      const real = realPath(workspace);
      const isPrivate = [NOTES_FOLDER, INBOX_FOLDER].some((name) => contains(realPath(join(real, name)), root));
      if (root === real || isPrivate) return "holds an owner's own notes or files. Name a folder of documents instead.";
      // A command in a workspace can make links, and must not choose what everyone reads.
      if (contains(workspace, this.path) && root !== join(real, relative(workspace, this.path))) {
        return "is a link within a workspace. Name the folder that it leads to.";
      }
      isOwners ||= contains(real, root) && !contains(real, state);
    }
    if (contains(state, root) && !isOwners) return "is part of the state folder, which holds people's conversations.";
    return undefined;
  }

  open(): OpenMount {
    const root = realPath(this.path);
    const objection = this.objection(root);
    if (objection) throw new Error(`${this.at} ${objection}`);

    const existing = [...new Set(this.#privateLocations().privatePaths)].filter(inspect);
    const hidden = existing.map(realPath).filter((path) => contains(root, path));
    const isKeptOut = (inside: string) => inside.split(sep).some((name) => KEPT_OUT.test(name));
    const shows = (real: string) =>
      contains(root, real) && !isKeptOut(relative(root, real)) && !hidden.some((path) => contains(path, real));

    return {
      shows,
      resolveForReading: (path) => {
        const inside = relative(this.at, path);
        const real = realPath(resolve(root, inside));
        if (isKeptOut(inside) || !shows(real)) throw new Error(`${path} is not among the shared documents.`);
        return real;
      },
    };
  }
}
