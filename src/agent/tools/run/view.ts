import { lstatSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import type { Space } from "../../../core/tool/context.js";
import { GUESTS_FOLDER, GuestSpace } from "../../space/guest-space.js";
import { contains, INBOX_FOLDER, mountedWithin } from "../../space/space.js";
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
  return { space, root, skills: skillsOf(space), hidden };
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
export function mountsOf(view: View, before: Survey): string[] {
  const { space, root, skills, hidden } = view;
  const bind = (option: string) => (path: string) => [option, path, join(SPACE, relative(root, path))];
  const isGuest = space instanceof GuestSpace;
  const top = isGuest ? guestsFolder(space, root, before) : root;
  const readOnly = [
    join(root, INBOX_FOLDER),
    ...mountedWithin(space),
    ...(space.isWorkspace && skills ? [skills] : []),
  ].filter(isFolder);

  // A command could move a folder with a hidden file in it, and the next would find the file there. Mount points stay.
  const ancestors = new Set([...readOnly, ...hidden].flatMap((path) => (top ? foldersBetween(top, path) : [])));

  return [
    ...systemFolders().flatMap((folder) => masks(hidden, folder, folder)),
    ...bind(isGuest ? "--ro-bind" : "--bind")(root),
    ...(isGuest && top ? bind("--bind")(top) : []),
    ...[...ancestors].sort().flatMap(bind("--bind")),
    ...readOnly.flatMap(bind("--ro-bind")),
    ...masks(hidden, root, SPACE),
    ...(space.isWorkspace ? [] : sharedSkills(view)),
    ...["--chdir", SPACE],
  ];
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
