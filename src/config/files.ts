import { existsSync, readFileSync, statSync } from "node:fs";
import { extname, join } from "node:path";
import { codeOf, messageOf, NatterError } from "../errors.js";
import { envFileFaults } from "./env-file.js";
import type { Env } from "./environment.js";
import { configError } from "./faults.js";
import { repeatedKey } from "./repeated-keys.js";
import { lookalikeFaults, lookalikeIn } from "./typography.js";

const MAX_FILE_MB = 1;

export const USUAL_NAMES = ["natter.json5", "natter.json", "natter.yaml", "natter.yml"];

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
  const faults = lookalikeFaults(settings);
  if (faults.length > 0) throw configError(faults, file);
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
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file)).replace(/\r\n?/g, "\n");
  } catch (cause) {
    if (codeOf(cause) === "ENOENT") throw badFile(`There is no file ${file}.`);
    if (cause instanceof TypeError) throw badFile(`${file} is not UTF-8 text. Save it as UTF-8.`);
    throw badFile(`Cannot read ${file} (${messageOf(cause)}).`);
  }
}

async function parseJson5(text: string, file: string): Promise<unknown> {
  const { default: json5 } = await import("json5");
  let settings: unknown;
  try {
    settings = text.trim() === "" ? undefined : json5.parse(text);
  } catch (error) {
    const [, problem = messageOf(error), line, column] = /^JSON5: (.*) at (\d+):(\d+)$/.exec(messageOf(error)) ?? [];
    throw badFile(
      `${file} is not valid JSON5: ${problem} at line ${line}, column ${column}.${hint(text, Number(line))}`,
    );
  }
  const twice = repeatedKey(text);
  if (twice) throw badFile(`${file} has "${twice.key}" twice in one section, the second time at line ${twice.line}.`);
  return settings;
}

async function parseYaml(text: string, file: string): Promise<unknown> {
  const { LineCounter, parseDocument } = await import("yaml");
  const lineCounter = new LineCounter();
  // Pretty errors quote the line, which may hold a key. String keys keep a long id from being rounded.
  const document = parseDocument(text, {
    lineCounter,
    prettyErrors: false,
    stringKeys: true,
    merge: true,
  });

  const [error] = document.errors;
  if (error) {
    const { line, col } = lineCounter.linePos(error.pos[0]);
    throw badFile(`${file} is not valid YAML: ${error.message} at line ${line}, column ${col}.${hint(text, line)}`);
  }
  try {
    return document.toJS();
  } catch (cause) {
    throw badFile(`${file} is not valid YAML: ${messageOf(cause)}.`);
  }
}

/** The cause of a syntax error, where the parser's own words would not show it. */
function hint(text: string, lineNumber: number): string {
  const line = text.split("\n")[lineNumber - 1] ?? "";
  if (line.startsWith("```")) return " Remove the Markdown fence around the text.";
  const found = lookalikeIn(line);
  return found ? ` The line holds ${found}.` : "";
}

function badFile(message: string): NatterError {
  return new NatterError(message, { code: "bad_config" });
}
