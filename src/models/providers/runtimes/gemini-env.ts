import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Env } from "../../../core/config/environment.js";
import { readEnvFile } from "../../../core/config/files.js";
import type { ProgramRun } from "./driver.js";

// What Natter cannot read, the program cannot either.
const read = (folder: string) => readEnvFile(folder).catch((): Env => ({}));

/**
 * Gemini CLI fills its unset variables from the first `.env` in or above its folder, which is often Natter's, and then
 * reads no other. So the names in those files are set to nothing, and the program's own file is read for it.
 */
export async function geminiVariables({ workspace, env, backends }: ProgramRun): Promise<Env> {
  const folders = foldersUpFrom(workspace).filter((folder) => existsSync(join(folder, ".env")));
  if (folders.length === 0) return {};

  const names = (await Promise.all(folders.map(read))).flatMap((variables) => Object.keys(variables));
  const { GEMINI_CLI_HOME, HOME } = { ...env, ...backends["google-gemini-cli"].env };
  const home = GEMINI_CLI_HOME || HOME;
  const own = home ? await read(join(home, ".gemini")) : {};
  return { ...Object.fromEntries(names.map((name) => [name, ""])), ...own };
}

function foldersUpFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];
}
