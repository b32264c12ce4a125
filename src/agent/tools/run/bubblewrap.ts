import { type ChildProcess, spawn } from "node:child_process";
import { lstatSync, readlinkSync } from "node:fs";
import { Duplex } from "node:stream";
import type { SandboxConfig } from "./config.js";
import { seccompFilter } from "./seccomp.js";

export const SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin";
const SYSTEM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib64"];
/** What programs need of `/etc` in order to start. The rest of it describes the host, and holds secrets. */
const SYSTEM_SETTINGS = ["alternatives", "fonts", "ld.so.cache", "localtime", "matplotlibrc", "mime.types"];
/** Each is a file system in memory, and the only places to write besides the space. */
export const TEMPORARY_FOLDERS = ["/tmp", "/dev/shm"];
const MAX_OPEN_FILES = 256;

// Numeric libraries would start a thread for each processor, and threads count as processes.
const VARIABLES = { PATH: SYSTEM_PATH, HOME: "/tmp", LANG: "C.UTF-8", OMP_NUM_THREADS: "1" };

/** The descriptors that bubblewrap gets besides the usual three. */
export const FD = { info: 3, filter: 4, ready: 5, skills: 6 };

// If memory runs out, the kernel is to end a command before it ends Natter.
const OUTSIDE = 'echo 1000 2>/dev/null >/proc/self/oom_score_adj; exec "$@"';
// Root owns the host's /dev/null, and needs no capability to change its mode. Bubblewrap cannot make a device read-only
// and leave it usable, so that is done first, in a mount namespace of the sandbox's own.
const OUTSIDE_AS_ROOT = `mount -n -o remount,bind,ro /dev || exit; ${OUTSIDE}`;
const UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"];
// This shell stays as process 1, so the kernel ends all others with it. It starts the command on a line from Natter,
// which does not come if Natter died before bubblewrap could tie the sandbox's life to it.
const INSIDE = `echo >&${FD.ready}; exec ${FD.ready}>&- ${FD.skills}>&- 2>&1; read -r _ || exit; "$@" </dev/null; exit`;

export interface Launch {
  /** The path of bubblewrap. */
  program: string;
  command: string;
  limits: SandboxConfig;
  /** Bubblewrap's options for what the command sees besides the system. */
  mounts: string[];
  /** Becomes `FD.skills`. */
  skillsDescriptor?: number;
  allowsSymlinks: boolean;
}

/** The system's folders that are not links into another. */
export const systemFolders = () => SYSTEM_FOLDERS.filter((path) => kindAt(path)?.isDirectory());

const kindAt = (path: string) => lstatSync(path, { throwIfNoEntry: false });

/** Starts a sandbox. Its command begins once a line is written to its input. */
export function launch({ program, command, limits, mounts, skillsDescriptor, allowsSymlinks }: Launch): ChildProcess {
  const filter = seccompFilter({ allowsSymlinks });
  const outside = process.getuid?.() === 0 ? [...UNSHARE, "sh", "-c", OUTSIDE_AS_ROOT] : ["sh", "-c", OUTSIDE];
  const [file = "", ...args] = [
    ...[...outside, "sh", program],
    ...["--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--hostname", "sandbox"],
    ...["--die-with-parent", "--new-session", "--as-pid-1", "--info-fd", `${FD.info}`, "--seccomp", `${FD.filter}`],
    ...["--clearenv", ...Object.entries(VARIABLES).flatMap((variable) => ["--setenv", ...variable])],
    ...systemMounts(limits),
    ...mounts,
    ...["--remount-ro", "/", "--", "sh", "-c", INSIDE, "sh"],
    ...["prlimit", `--data=${limits.maxMemoryBytes}`, `--nproc=${limits.maxProcesses}`],
    ...[`--fsize=${limits.maxDiskBytes}`, `--nofile=${MAX_OPEN_FILES}`, "--core=0"],
    ...["nice", "-n", "19", "sh", "-c", "--", command],
  ];

  const child = spawn(file, args, {
    cwd: "/",
    env: { PATH: SYSTEM_PATH },
    detached: true,
    stdio: ["pipe", "pipe", "pipe", "pipe", "pipe", "pipe", skillsDescriptor ?? "ignore"],
  });
  // A pipe breaks when the sandbox ends early, and its exit says why.
  for (const stream of child.stdio) stream?.on("error", () => {});
  if (child.pid !== undefined) pipeOf(child, FD.filter).end(filter).resume();
  return child;
}

export function pipeOf(child: ChildProcess, descriptor: number): Duplex {
  const stream = child.stdio.at(descriptor);
  if (stream instanceof Duplex) return stream;
  throw new Error("The sandbox has no such pipe.");
}

function systemMounts({ maxDiskBytes }: SandboxConfig): string[] {
  const links = SYSTEM_FOLDERS.filter((path) => kindAt(path)?.isSymbolicLink());
  return [
    ...systemFolders().flatMap((path) => ["--ro-bind", path, path]),
    ...links.flatMap((path) => ["--symlink", readlinkSync(path), path]),
    ...SYSTEM_SETTINGS.flatMap((name) => ["--ro-bind-try", `/etc/${name}`, `/etc/${name}`]),
    // Root could otherwise change the kernel's settings under /proc/sys.
    ...["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"],
    ...TEMPORARY_FOLDERS.flatMap((path) => ["--size", `${maxDiskBytes}`, "--tmpfs", path]),
    ...["--remount-ro", "/dev"],
  ];
}
