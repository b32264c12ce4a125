// Loaded ahead of the program. It kills the process as that is about to remove its first file from a space.
import fs from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";

for (const name of ["rm", "unlink"]) {
  const remove = fs[name];
  fs[name] = (path, ...rest) =>
    String(path).includes("spaces") ? process.kill(process.pid, "SIGKILL") : remove(path, ...rest);
}
syncBuiltinESMExports();
