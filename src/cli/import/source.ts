import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { NatterError } from "../../base/errors.js";
import { type Env, mergeEnv } from "../../core/config/environment.js";
import { configError } from "../../core/config/faults.js";
import { readConfigFile, readEnvFile } from "../../core/config/files.js";
import { isObject, objectOr } from "../../core/config/tree.js";
import { lookalikeFaults } from "../../core/config/typography.js";
import { mapValues, type Section } from "./notes.js";
import { readStored, type Stored } from "./stored.js";

const MAX_INCLUDE_DEPTH = 10;

/** An OpenClaw folder, as read. Nothing here writes to it. */
export interface Source {
  folder: string;
  settings: Section;
  /** From its `.env` and its `env` section. */
  variables: Env;
  stored: Stored;
}

export async function readSource(folder: string): Promise<Source> {
  const file = join(folder, "openclaw.json");
  const written = await expand(await readSettings(file), folder, 0);
  if (!isObject(written)) throw new NatterError(`${file} must be a group of settings.`, { code: "bad_config" });
  if (Object.keys(written).length === 0) {
    const advice = existsSync(`${file}.bak`)
      ? "If it was damaged, restore it from openclaw.json.bak beside it."
      : "Name the folder that OpenClaw runs from.";
    throw new NatterError(`${file} has no settings, so nothing was imported. ${advice}`, { code: "bad_config" });
  }

  const { env, ...settings } = written;
  const inline = Object.entries({ ...objectOr(env), ...objectOr(objectOr(env).vars) });
  const texts = inline.flatMap(([name, value]) => (typeof value === "string" ? [[name, value]] : []));
  const stored = await readStored(folder, settings);
  return {
    folder,
    settings,
    variables: mergeEnv(Object.fromEntries(texts), await readEnvFile(folder)),
    stored: { ...stored, profiles: objectOr(await expand(stored.profiles, folder, 0)) },
  };
}

async function readSettings(file: string): Promise<unknown> {
  const settings = await readConfigFile(file);
  const faults = lookalikeFaults(settings);
  if (faults.length > 0) throw configError(faults, file);
  return settings;
}

/** Puts included files in their place, and turns a reference to a secret in the environment into a variable. */
async function expand(value: unknown, folder: string, depth: number): Promise<unknown> {
  if (Array.isArray(value)) return Promise.all(value.map((item) => expand(item, folder, depth)));
  if (!isObject(value)) return value;
  if (value.source === "env" && typeof value.id === "string") return `\${${value.id}}`;

  const { $include = [], ...own } = value;
  const included = [$include].flat().map(async (name) => {
    const file = resolve(folder, String(name));
    if (depth >= MAX_INCLUDE_DEPTH) throw new NatterError(`${file} is included in a circle.`, { code: "bad_config" });
    return expand(await readSettings(file), dirname(file), depth + 1);
  });
  const entries = Object.entries(own).map(async ([key, item]) => [key, await expand(item, folder, depth)]);
  const [parts, rest] = await Promise.all([Promise.all(included), Promise.all(entries)]);
  return (rest.length > 0 || parts.length === 0 ? [...parts, Object.fromEntries(rest)] : parts).reduce(merge);
}

function merge(base: unknown, over: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(over)) return [...base, ...over];
  if (!isObject(base) || !isObject(over)) return over;
  return { ...base, ...mapValues(over, (value, key) => merge(base[key], value)) };
}
