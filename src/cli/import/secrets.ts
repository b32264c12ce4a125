import { SECRET_NAME } from "../../app/setup/secrets.js";
import { holdsToken } from "../../base/logging/secrets.js";
import type { Env } from "../../core/config/environment.js";
import { isObject } from "../../core/config/tree.js";
import { variableName } from "../init/answers.js";
import { mapValues, type Path } from "./notes.js";

const SECRET_SETTING = /(key|token|secret|password)$/i;
const FREELY_NAMED = ["headers", "env"];

function isSecret(value: string, path: Path): boolean {
  const names = FREELY_NAMED.includes(String(path.at(-2))) ? SECRET_NAME : SECRET_SETTING;
  // A blank variable counts as unset, and would stop the start.
  return value.trim() !== "" && (names.test(String(path.at(-1))) || holdsToken(value));
}

/** Moves the secrets out of the settings. Of `available`, only what they name and the `usual` variables come along. */
export function extractSecrets(written: unknown, available: Env, usual: readonly string[]) {
  const variables: Record<string, string> = {};
  const bring = (name: string) => {
    if (available[name]) variables[name] = available[name];
  };
  for (const name of usual) bring(name);

  const extract = (value: unknown, path: Path): unknown => {
    if (Array.isArray(value)) return value.map((item, i) => extract(item, [...path, i]));
    if (isObject(value)) return mapValues(value, (item, key) => extract(item, [...path, key]));
    if (typeof value !== "string") return value;

    for (const [, name = ""] of value.matchAll(/\$\{\s*(\w+)\s*\}/g)) bring(name);
    if (value.includes("${") || !isSecret(value, path)) return value;
    let name = variableName(...path);
    while (name in variables || name in available) name += "_";
    variables[name] = value;
    return `\${${name}}`;
  };
  return { settings: extract(written, []), variables };
}
