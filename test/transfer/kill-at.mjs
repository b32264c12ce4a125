// Runs the command line, and kills it once it has renamed something to a path that ends with KILL_AFTER, or just before
// it would do so for KILL_BEFORE. With FAIL_AT, that rename fails as on a full disk. A READ_ONLY file cannot be removed.
import fs from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";

const { KILL_BEFORE, KILL_AFTER, FAIL_AT, READ_ONLY } = process.env;
const { rename, rm } = fs;
const fail = (code) => Promise.reject(Object.assign(new Error(code), { code }));

fs.rename = async (from, to) => {
  if (to.endsWith(FAIL_AT) && from.endsWith(".new")) return fail("ENOSPC");
  if (to.endsWith(KILL_BEFORE)) process.kill(process.pid, "SIGKILL");
  await rename(from, to);
  if (to.endsWith(KILL_AFTER)) process.kill(process.pid, "SIGKILL");
};
fs.rm = (path, options) => (path.endsWith(READ_ONLY) ? fail("EROFS") : rm(path, options));
syncBuiltinESMExports();
await import("../../dist/src/cli/main.js");
