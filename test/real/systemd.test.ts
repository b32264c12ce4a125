import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { AWKWARD, project } from "../service/support.js";
import { debianProgram } from "./support/install.js";

let analyze: string;

beforeAll(async () => {
  analyze = await debianProgram("systemd-analyze", "systemd", "libsystemd-shared");
});

/** It only reads the file. At the level `debug` it also prints what it made of each setting. */
function verify(file: string, level = "info") {
  // Where the package was only unpacked, its own library is beside it.
  const libraries = ["x86_64-linux-gnu", "aarch64-linux-gnu"].map((name) =>
    join(dirname(analyze), "../lib", name, "systemd"),
  );
  const env = { SYSTEMD_LOG_LEVEL: level, SYSTEMD_LOG_TARGET: "console", LD_LIBRARY_PATH: libraries.join(":") };
  const flags = ["--man=no", "--generators=no", "--recursive-errors=no"];
  return spawnSync(analyze, ["verify", ...flags, file], { env, encoding: "utf8" });
}

test.each([[[]], [["--system"]]])("systemd reads the unit as it was meant, with the flags %j", async (flags) => {
  const { home, cwd, install } = project(AWKWARD);
  expect(await install([...flags, "--to", home, "--grace", "20"])).toMatchObject({ code: 0 });
  const file = join(home, "natter.service");
  expect(verify(file)).toMatchObject({ status: 0, stderr: "" });

  const { stdout } = verify(file, "debug");
  expect(stdout).toContain(`WorkingDirectory: ${cwd}\n`);
  expect(stdout).toContain("Environment: PATH=/usr/bin:/opt/50% off\n");
  expect(stdout).toContain("TimeoutStopSec: 30s\n");
  // The command line is printed as for a shell, and a doubled $ becomes one only when it is run.
  const stateDir = `${cwd}/.natter`.replaceAll("$", () => "$$").replace(/["$\\]/g, "\\$&");
  expect(stdout).toContain(`--state-dir "${stateDir}" --grace 20\n`);

  writeFileSync(file, readFileSync(file, "utf8").replace("KillMode=mixed", "KillMode=mixd"));
  expect(verify(file).stderr).toContain("mixd");
});
