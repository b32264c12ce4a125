import { existsSync, readFileSync } from "node:fs";
import { extname, join } from "node:path";
import { codeOf, messageOf, NatterError } from "../errors.js";
import type { Env } from "./environment.js";

const USUAL_NAMES = ["natter.json5", "natter.json", "natter.yaml", "natter.yml"];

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
  return (await parse(text, file)) ?? {};
}

export async function readEnvFile(directory: string): Promise<Env> {
  const file = join(directory, ".env");
  return existsSync(file) ? (await import("dotenv")).parse(readText(file)) : {};
}

function readText(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (cause) {
    if (codeOf(cause) === "ENOENT") throw badFile(`There is no file ${file}.`);
    if (cause instanceof TypeError) throw badFile(`${file} is not UTF-8 text. Save it as UTF-8.`);
    throw badFile(`Cannot read ${file} (${messageOf(cause)}).`);
  }
}

async function parseJson5(text: string, file: string): Promise<unknown> {
  const { default: json5 } = await import("json5");
  try {
    return text.trim() === "" ? undefined : json5.parse(text);
  } catch (error) {
    const problem = messageOf(error).replace(/^JSON5: (.*) at (\d+):(\d+)$/, "$1 at line $2, column $3");
    throw badFile(`${file} is not valid JSON5: ${problem}.`);
  }
}

async function parseYaml(text: string, file: string): Promise<unknown> {
  const { LineCounter, parseDocument } = await import("yaml");
  const lineCounter = new LineCounter();
  // Pretty errors quote the line, which may hold a key. String keys keep a long id from being rounded.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, stringKeys: true, merge: true });

  const [error] = document.errors;
  if (error) {
    const { line, col } = lineCounter.linePos(error.pos[0]);
    throw badFile(`${file} is not valid YAML: ${error.message} at line ${line}, column ${col}.`);
  }
  try {
    return document.toJS();
  } catch (cause) {
    throw badFile(`${file} is not valid YAML: ${messageOf(cause)}.`);
  }
}

function badFile(message: string): NatterError {
  return new NatterError(message, { code: "bad_config" });
}
