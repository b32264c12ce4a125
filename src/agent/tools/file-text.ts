import { isUtf8 } from "node:buffer";
import type { Stats } from "node:fs";
import { readFile } from "node:fs/promises";
import { withLf } from "../../base/lines.js";

const MAX_FILE_MB = 10;

/** The text of a file that is to be changed in part. It throws unless writing that text back gives the same bytes. */
export async function readExactly(path: string, real: string, { size }: Stats): Promise<string> {
  if (size > MAX_FILE_MB * 2 ** 20) throw new Error(`${path} is over ${MAX_FILE_MB} MB, too large to edit.`);
  const bytes = await readFile(real);
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error(`${path} is not a UTF-8 text file.`);
  return bytes.toString();
}

/** Makes new lines end as most of a file's do. */
export function withLineEndsOf(file: string, addition: string): string {
  let crlfLead = 0;
  for (let at = file.indexOf("\n"); at >= 0; at = file.indexOf("\n", at + 1))
    crlfLead += file[at - 1] === "\r" ? 1 : -1;
  return crlfLead > 0 ? withLf(addition).replaceAll("\n", "\r\n") : withLf(addition);
}
