import { sep } from "node:path";

/**
 * One form for all the spellings that some file system takes for the same path. It ends in a separator, so that it is
 * a prefix only of the paths within it.
 */
export function folded(path: string): string {
  const plain = path
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\p{Cf}/gu, "");
  const names = plain.split(sep).map((name) => name.replace(/:.*|(?<![. ])[. ]+$/, ""));
  return names.join(sep) + sep;
}
