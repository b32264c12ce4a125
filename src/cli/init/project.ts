import { lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, NatterError } from "../../base/errors.js";
import { formatEnv } from "../../core/config/env-file.js";
import type { Env } from "../../core/config/environment.js";
import { USUAL_NAMES } from "../../core/config/files.js";

const isTaken = (path: string) => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** Throws if the folder already has a configuration, a `.env`, or any of `others`. */
export function requireVacant(folder: string, others: readonly string[] = []): void {
  const taken = [...USUAL_NAMES, ".env", ...others].filter((name) => isTaken(join(folder, name)));
  if (taken.length === 0) return;
  const message = `${folder} already has ${taken.join(" and ")}, and nothing is overwritten. Use another folder.`;
  throw new NatterError(message, { code: "exists" });
}

export interface Project {
  settings: unknown;
  variables: Env;
  /** By path. One that exists is kept as it is. */
  extras?: Record<string, string>;
}

/** Resolves with the names of the files that it wrote. */
export async function writeProject(folder: string, { settings, variables, extras }: Project): Promise<string[]> {
  const { default: json5 } = await import("json5");
  const optional = Object.entries({ ".gitignore": ".env\n.natter/\n", ...extras });
  const files = {
    ...Object.fromEntries(optional.filter(([name]) => !isTaken(join(folder, name)))),
    ".env": `# Secrets. Keep this file out of version control.\n${formatEnv(variables)}`,
    "natter.json5": `${json5.stringify(settings, { space: 2, quote: '"' })}\n`,
  };

  for (const [name, text] of Object.entries(files)) {
    const file = join(folder, name);
    try {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text, { flag: "wx", mode: name === ".env" ? 0o600 : undefined });
    } catch (cause) {
      throw new NatterError(`Cannot write ${file} (${messageOf(cause)}).`, { code: "cannot_write", cause });
    }
  }
  return Object.keys(files);
}

export function describeWritten(names: readonly string[]): string {
  const advice = " The .gitignore that was here is unchanged: see that it lists .env and .natter/.";
  return `Wrote ${names.join(", ")}.${names.includes(".gitignore") ? "" : advice}`;
}
