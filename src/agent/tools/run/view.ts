import { lstatSync, mkdirSync, readdirSync, readlinkSync, rmSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import type { Space } from "../../../core/tool/context.js";
import { GUESTS_FOLDER, GuestSpace } from "../../space/guest-space.js";
import { entriesDeciding } from "../../space/settings-files.js";
import { contains, FolderSpace, INBOX_FOLDER, mountedWithin } from "../../space/space.js";
import type { Survey } from "../../space/survey.js";
import { inspect } from "../../space/text-files.js";
import { FD, systemFolders } from "./bubblewrap.js";

const SPACE = "/space";
const SKILLS = "skills";
/** Programs do not need these, and installations keep their settings and their sources there. */
const PRIVATE_SYSTEM_FOLDERS = ["/usr/local/etc", "/usr/src"];

/** What one command sees of the host besides its programs. All paths are real. */
export interface View {
  space: Space;
  root: string;
  /** The workspace's skills, if it has any. */
  skills: string | undefined;
  /** Natter's own files and other workspaces. */
  hidden: string[];
  /** The folders of the space from which settings are read. A command can add, replace and remove none of their entries. */
  frozen: string[];
}

const entryAt = (path: string) => lstatSync(path, { throwIfNoEntry: false });
const isFolder = (path: string) => entryAt(path)?.isDirectory() === true;

/** Makes the folders that are mounted over. A mount point cannot be replaced, so no command puts a link in its place. */
export function prepareView(space: Space, privatePaths: readonly string[]): View {
  const root = space.resolveForReading(".");
  // No tool reaches a private space's own `skills`, so nothing that is in the way there is of use.
  if (!space.isWorkspace && !isFolder(join(root, SKILLS))) rmSync(join(root, SKILLS), { force: true });
  for (const name of [SKILLS, INBOX_FOLDER, ...(space instanceof GuestSpace ? [GUESTS_FOLDER] : [])]) {
    if (!entryAt(join(root, name))) mkdirSync(join(root, name), { recursive: true, mode: 0o700 });
  }
  for (const folder of mountedWithin(space)) if (!entryAt(folder)) mkdirSync(folder, { recursive: true, mode: 0o700 });

  const paths = [...new Set([...privatePaths, ...PRIVATE_SYSTEM_FOLDERS])];
  const hidden = paths.filter((path) => path !== root && isMaskable(path));
  const settingsFiles = space instanceof FolderSpace ? space.settingsFiles : [];
  const frozen = [...new Set(settingsFiles.flatMap(entriesDeciding).map((entry) => dirname(entry)))];
  return { space, root, skills: skillsOf(space), hidden, frozen: frozen.filter((folder) => contains(root, folder)) };
}

function isMaskable(path: string): boolean {
  return inspect(path) !== undefined && entryAt(path)?.isSymbolicLink() === false;
}

function skillsOf(space: Space): string | undefined {
  try {
    const real = space.resolveForReading(SKILLS);
    return isFolder(real) ? real : undefined;
  } catch {
    // A link that leads out of the workspace is followed by nothing.
    return undefined;
  }
}

/** Bubblewrap's options. A later mount covers an earlier one, so what is hidden comes last. */
export function mountsOf(view: View, before: Survey, { isReadOnly }: { isReadOnly: boolean }): string[] {
  const { space, root, skills, hidden, frozen } = view;
  const bind = (option: string) => (path: string) => [option, path, seenAs(root, path)];
  const writable = space instanceof GuestSpace ? guestsFolder(space, root, before) : root;
  const top = isReadOnly ? undefined : writable;
  const readOnly = [
    join(root, INBOX_FOLDER),
    ...mountedWithin(space),
    ...(space.isWorkspace && skills ? [skills] : []),
  ].filter(isFolder);

  // A command could move a folder with a hidden file in it, and the next would find the file there. Mount points stay.
  const ancestors = [...readOnly, ...hidden, ...frozen].flatMap((path) => (top ? foldersBetween(top, path) : []));
  const folders = new Set([root, ...(top ? [top] : []), ...ancestors, ...frozen]);
  const mountFolder = (folder: string) => {
    const mount = bind(top && contains(top, folder) ? "--bind" : "--ro-bind");
    return frozen.includes(folder) ? frozenFolder(folder, view, mount) : mount(folder);
  };

  return [
    ...systemFolders().flatMap((folder) => masks(hidden, folder, folder)),
    ...[...folders].sort().flatMap(mountFolder),
    ...readOnly.flatMap(bind("--ro-bind")),
    ...masks(hidden, root, SPACE),
    ...(space.isWorkspace ? [] : sharedSkills(view)),
    ...["--chdir", SPACE],
  ];
}

const seenAs = (root: string, path: string) => join(SPACE, relative(root, path));

/**
 * A mount can cover only a file that exists, and falls off when an editor replaces that file. So the command gets a
 * read-only copy of the folder's list, with each entry mounted in it.
 */
function frozenFolder(folder: string, { root, hidden }: View, mount: (path: string) => string[]): string[] {
  const entries = readdirSync(folder).flatMap((name) => {
    const path = join(folder, name);
    const info = entryAt(path);
    if (info?.isSymbolicLink()) return ["--symlink", readlinkSync(path), seenAs(root, path)];
    if (info?.isFile() && hidden.includes(path)) return ["--ro-bind", "/dev/null", seenAs(root, path)];
    return info ? mount(path) : [];
  });
  return ["--tmpfs", seenAs(root, folder), ...entries, "--remount-ro", seenAs(root, folder)];
}

/** The workspace is not under this space's lock, so its skills are mounted from a descriptor and not by their path. */
function sharedSkills({ skills, hidden }: View): string[] {
  const at = join(SPACE, SKILLS);
  return skills ? ["--ro-bind-fd", `${FD.skills}`, at, ...masks(hidden, skills, at)] : emptyFolder(at);
}

/**
 * A guest may not even create a file that enters the prompt, and a mount can protect only what exists. So a guest
 * writes in one folder, and only while no link could make a file there stand for one elsewhere.
 */
function guestsFolder(space: GuestSpace, root: string, { entries }: Survey): string | undefined {
  const folder = join(root, GUESTS_FOLDER);
  const holdsLink = entries.some(({ path, info }) => info.isSymbolicLink() && contains(folder, path.toString()));
  return isFolder(folder) && !holdsLink && space.mayChangeAllIn(folder) ? folder : undefined;
}

function foldersBetween(top: string, path: string): string[] {
  const parent = dirname(path);
  return parent.startsWith(top + sep) ? [...foldersBetween(top, parent), parent] : [];
}

/** Covers the hidden paths that lie in a folder which is mounted at `at`. */
function masks(hidden: readonly string[], folder: string, at: string): string[] {
  const within = hidden.filter((path) => contains(folder, path));
  return within
    .filter((path) => !within.some((outer) => outer !== path && contains(outer, path)))
    .flatMap((path) => {
      const target = join(at, relative(folder, path));
      return isFolder(path) ? emptyFolder(target) : ["--ro-bind", "/dev/null", target];
    });
}

const emptyFolder = (at: string) => ["--tmpfs", at, "--remount-ro", at];
