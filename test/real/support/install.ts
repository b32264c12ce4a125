// Installs other people's programs into a cache that later runs reuse. Call these in `beforeAll`, which has the time.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "natter-tests");

const execute = promisify(execFile);

/** The path of a program from conda-forge. `spec` pins its package, as in `ollama=0.24.0=cpu*`. */
export async function condaProgram(program: string, spec: string): Promise<string> {
  const folder = await cached(spec, async (folder) => {
    const micromamba = required("micromamba", `to install ${spec} from conda-forge`);
    const channel = ["--override-channels", "--channel", "conda-forge"];
    await execute(micromamba, ["create", "--yes", "--quiet", "--prefix", join(folder, "env"), ...channel, spec]);
  });
  return join(folder, "env", "bin", program);
}

/** For programs that do not run on Node 20. */
export const node22 = () => condaProgram("node", "nodejs=22");

/** The path of a script that an npm package provides, to run with `node22()`. `spec` pins it, as in `acpx@0.19.1`. */
export async function npmProgram(program: string, spec: string): Promise<string> {
  const PATH = [dirname(await node22()), process.env.PATH].join(delimiter);
  const folder = await cached(spec, async (folder) => {
    const flags = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"];
    await execute("npm", ["install", ...flags, spec], { cwd: folder, env: { ...process.env, PATH } });
  });
  return realpathSync(join(folder, "node_modules", ".bin", program));
}

/**
 * The path of a program that is on the PATH, or else in one of these Debian packages. They are unpacked and not
 * installed, as installing a server would also start it, on every interface.
 */
export async function debianProgram(program: string, ...packages: string[]): Promise<string> {
  const installed = onPath(program);
  if (installed) return installed;

  const within = (folder: string) => findIn([join(folder, "usr", "bin"), join(folder, "usr", "sbin")], program);
  const folder = await cached([program, ...packages].join(" "), async (folder) => {
    const apt = required("apt-get", `to fetch ${program}, unless that is on the PATH`);
    // With lists of its own, apt needs no root and is never out of date.
    const lists = join(folder, "lists");
    const options = ["-o", `Dir::State::Lists=${lists}`, "-o", `Dir::Cache=${lists}`];
    mkdirSync(join(lists, "partial"), { recursive: true });
    await execute(apt, [...options, "update"]);

    // Releases differ in which package has a program, and in which packages they have.
    const faults: unknown[] = [];
    for (const name of packages) {
      await execute(apt, [...options, "download", name], { cwd: folder }).catch((error) => faults.push(error));
    }
    for (const file of readdirSync(folder).filter((name) => name.endsWith(".deb"))) {
      await execute("dpkg-deb", ["--extract", file, "."], { cwd: folder });
    }
    rmSync(lists, { recursive: true });
    if (!within(folder)) throw new Error(`${program} is not in ${packages.join(" or ")}. ${faults.join(" ")}`);
  });
  return within(folder) ?? program;
}

/** A link to the folder is made last, so an install that is cut short, or that races another, is never used. */
async function cached(spec: string, install: (folder: string) => Promise<void>): Promise<string> {
  const hash = createHash("sha256").update(spec).digest("hex").slice(0, 8);
  const link = join(CACHE, `${/[\w.-]+/.exec(spec)?.[0]}-${hash}`);
  if (existsSync(link)) return realpathSync(link);

  console.log(`Installing ${spec} in ${CACHE}.`);
  mkdirSync(CACHE, { recursive: true });
  const folder = mkdtempSync(`${link}-`);
  try {
    await install(folder);
    rmSync(link, { force: true });
    symlinkSync(folder, link);
    return folder;
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    throw error;
  }
}

function required(program: string, purpose: string): string {
  const path = onPath(program);
  if (!path) throw new Error(`These tests need ${program} ${purpose}. Install ${program}, and put it on the PATH.`);
  return path;
}

const onPath = (program: string) => findIn(process.env.PATH?.split(delimiter) ?? [], program);

const findIn = (folders: string[], program: string) => folders.map((folder) => join(folder, program)).find(existsSync);
