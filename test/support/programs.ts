import { spawnSync } from "node:child_process";
import { CHROMIUM } from "./chromium.mjs";

// The package that provides each program, by package manager.
const PROGRAMS = {
  "redis-server": { "apt-get": "redis-server", dnf: "redis", apk: "redis", pacman: "valkey", brew: "redis" },
  ffmpeg: { "apt-get": "ffmpeg", dnf: "ffmpeg-free", apk: "ffmpeg", pacman: "ffmpeg", brew: "ffmpeg" },
  [CHROMIUM]: { "apt-get": "chromium", dnf: "chromium", apk: "chromium", pacman: "chromium", brew: "chromium" },
  ...(process.platform === "linux" && {
    bwrap: { "apt-get": "bubblewrap", dnf: "bubblewrap", apk: "bubblewrap", pacman: "bubblewrap" },
  }),
};

const INSTALL = {
  "apt-get": (name) => [
    ["apt-get", "update"],
    ["apt-get", "install", "-y", "--no-install-recommends", name],
  ],
  dnf: (name) => [["dnf", "install", "-y", name]],
  apk: (name) => [["apk", "add", name]],
  pacman: (name) => [["pacman", "-S", "--noconfirm", name]],
  brew: (name) => [["brew", "install", name]],
};

const exists = (program) => !spawnSync(program, ["--version"], { stdio: "ignore" }).error;

/** Runs before any test. A missing program is installed, or the run fails: no test is skipped for want of one. */
export default function provideMissingPrograms() {
  for (const [program, packages] of Object.entries(PROGRAMS)) provideProgram(program, packages);
}

/** Installs a program, with the libraries that it needs, unless it is on the PATH. */
export function provideProgram(program: string, packages: Partial<Record<keyof typeof INSTALL, string>>) {
  if (exists(program)) return;

  const manager = Object.keys(packages).find(exists);
  if (manager) {
    console.log(`The tests need ${program}, which is missing. Installing it with ${manager}.`);
    const sudo = process.getuid?.() === 0 || manager === "brew" ? [] : ["sudo"];
    for (const command of INSTALL[manager](packages[manager])) {
      const [file, ...args] = [...sudo, ...command];
      spawnSync(file, args, { stdio: "inherit", env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } });
    }
  }
  if (!exists(program)) throw new Error(`The tests need ${program}, and could not install it. Put it on the PATH.`);
}
