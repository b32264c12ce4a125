import { existsSync, readdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { NatterError } from "../../base/errors.js";
import { type Env, mergeEnv } from "./environment.js";
import { findConfigFile, noSuchFile, readEnvFile } from "./files.js";

export interface LocateOptions {
  file?: string;
  stateDir?: string;
  cwd: string;
  env: Env;
}

/** Where a bot's settings and data are. This reads only `.env`, which is all that joining a running bot takes. */
export async function locateBot(options: LocateOptions) {
  const { cwd } = options;
  const localEnv = mergeEnv(await readEnvFile(cwd), options.env);
  const named = options.file ?? localEnv.NATTER_CONFIG;
  const file = named === undefined ? findConfigFile(cwd) : resolve(cwd, named);
  if (file && !existsSync(file)) throw noSuchFile(file);

  const home = file ? dirname(file) : cwd;
  const env = home === cwd ? localEnv : mergeEnv(await readEnvFile(home), localEnv);
  if (options.stateDir !== undefined) return { file, home, env, stateDir: resolve(cwd, options.stateDir) };

  const folder = env.NATTER_STATE_DIR ?? ".natter";
  const [stateDir, besideFile] = [resolve(cwd, folder), resolve(home, folder)];
  // A service often starts in another folder, where the bot would start with no data and seem healthy.
  if (besideFile !== stateDir && holdsAnything(besideFile) && !holdsAnything(stateDir)) {
    throw new NatterError(
      `There is state in ${besideFile}, beside the configuration file, but none in ${stateDir}, which this command would use. ` +
        "Name the one that you mean with --state-dir, or by its full path in NATTER_STATE_DIR.",
      { code: "state_elsewhere" },
    );
  }
  return { file, home, env, stateDir };
}

function holdsAnything(folder: string): boolean {
  try {
    return readdirSync(folder).length > 0;
  } catch {
    // Whatever keeps a folder from being read is reported when it is opened.
    return false;
  }
}
