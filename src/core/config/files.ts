import { existsSync, readFileSync, statSync } from "node:fs";
import { extname, join } from "node:path";
import { decodeText, garbledMessage } from "../../base/decoding.js";
import { codeOf, messageOf } from "../../base/errors.js";
import { envFileFaults } from "./env-file.js";
import type { Env } from "./environment.js";
import { badFile } from "./faults.js";
import { parseJson5, parseYaml } from "./syntax.js";
import { isDeeperThan } from "./tree.js";

const MAX_FILE_MB = 1;
const MAX_DEPTH = 64;

export const USUAL_NAMES = ["natter.json5", "natter.json", "natter.yaml", "natter.yml"];

/** Where settings are looked for in a folder. */
export const settingsFilesIn = (folder: string) => [".env", ...USUAL_NAMES].map((name) => join(folder, name));

export const noSuchFile = (file: string) => badFile(`There is no file ${file}.`);

export function findConfigFile(directory: string): string | undefined {
  const found = USUAL_NAMES.filter((name) => existsSync(join(directory, name)));
  if (found.length > 1)
    throw badFile(`Both ${found.join(" and ")} are in ${directory}. Keep one, or name it with --config.`);
  return found[0] && join(directory, found[0]);
}

/** YAML by its extension, and otherwise JSON5, which covers JSON with or without comments and trailing commas. */
export async function readConfigFile(file: string): Promise<unknown> {
  const text = readText(file);
  const parse = /^\.ya?ml$/i.test(extname(file)) ? parseYaml : parseJson5;
  const settings = (await parse(text, file)) ?? {};
  if (isDeeperThan(MAX_DEPTH, settings)) {
    throw badFile(`${file} has a section that holds itself, or that is nested more than ${MAX_DEPTH} levels deep.`);
  }
  return settings;
}

export async function readEnvFile(directory: string): Promise<Env> {
  const file = join(directory, ".env");
  if (!existsSync(file)) return {};
  const text = readText(file);
  const faults = envFileFaults(text);
  if (faults.length > 0) throw badFile([`${file} cannot be read as it is:`, ...faults].join("\n  - "));
  return (await import("dotenv")).parse(text);
}

function readText(file: string): string {
  try {
    if (statSync(file).size > MAX_FILE_MB * 2 ** 20) throw new Error(`it is over ${MAX_FILE_MB} MB`);
    return decodeText(readFileSync(file), { fatal: true });
  } catch (cause) {
    if (codeOf(cause) === "ENOENT") throw noSuchFile(file);
    if (cause instanceof TypeError) throw badFile(garbledMessage(file));
    throw badFile(`Cannot read ${file} (${messageOf(cause)}).`);
  }
}
