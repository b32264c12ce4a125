import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** Finds a path that OpenClaw's settings name. Its folder may be a copy from another machine, with another home. */
export function locate(path: string, folder: string, relativeTo = folder): string {
  const inside = /\.openclaw[\\/](.+)$/.exec(path)?.[1]?.replaceAll("\\", "/");
  if (inside && existsSync(join(folder, inside))) return resolve(folder, inside);
  return resolve(relativeTo, path.replace(/^~(?=$|[\\/])/, homedir));
}
