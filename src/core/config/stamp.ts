import { statSync } from "node:fs";
import { codeOf } from "../../base/errors.js";

/** Differs whenever one of the files has been written, replaced, made or removed, or a link to it leads elsewhere. */
export function stampOfFiles(files: readonly string[]): string {
  return files.map(stampOfFile).join();
}

function stampOfFile(file: string): string | undefined {
  try {
    const info = statSync(file, { throwIfNoEntry: false });
    return info && `${info.dev} ${info.ino} ${info.size} ${info.mtimeMs} ${info.ctimeMs}`;
  } catch (error) {
    return codeOf(error);
  }
}
