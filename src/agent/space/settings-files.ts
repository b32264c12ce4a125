import { lstatSync, readlinkSync, type Stats } from "node:fs";
import { join, parse, sep } from "node:path";
import { inspect } from "./text-files.js";

/** As many as Linux follows. */
const MAX_LINKS = 40;

/** Whether a file that exists is one of these, by whatever link or spelling it was reached. */
export function isOneOf(files: readonly string[], real: string): boolean {
  const info = inspect(real);
  const isSame = (other?: Stats) => other?.ino === info?.ino && other?.dev === info?.dev;
  return info?.isFile() === true && files.some((file) => isSame(inspect(file)));
}

/**
 * The real path of each entry that decides what is read at `file`: every link on the way, and last the file itself or
 * the first name that is missing.
 */
export function entriesDeciding(file: string): string[] {
  const links: string[] = [];
  let { root: reached } = parse(file);
  const ahead = file.slice(reached.length).split(sep);

  for (let name = ahead.shift(); name !== undefined && links.length < MAX_LINKS; name = ahead.shift()) {
    const entry = join(reached, name);
    if (!inspect(reached)?.isDirectory()) break;
    const info = lstatSync(entry, { throwIfNoEntry: false });
    if (info?.isSymbolicLink()) {
      links.push(entry);
      const target = readlinkSync(entry);
      const { root } = parse(target);
      ahead.unshift(...target.slice(root.length).split(sep));
      reached = root || reached;
    } else reached = entry;
  }
  return [...links, reached];
}
