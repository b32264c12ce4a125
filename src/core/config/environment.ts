import { didYouMean } from "../../base/did-you-mean.js";
import type { ConfigFault } from "./faults.js";
import { isObject } from "./tree.js";

export type Env = Readonly<Record<string, string | undefined>>;

/** Later sources win. A blank value counts as unset, as templates and compose files leave many of them. */
export function mergeEnv(...sources: Env[]): Env {
  const entries = sources.flatMap((source) => Object.entries(source));
  return Object.fromEntries(entries.map(([name, value]) => [name, value?.trim()]).filter(([, value]) => value));
}

/** Replaces `${NAME}` in every string. `$${NAME}` stands for itself, less one dollar sign. */
export function expandVariables(settings: unknown, env: Env): { expanded: unknown; faults: ConfigFault[] } {
  const faults: ConfigFault[] = [];

  const expand = (value: unknown, path: PropertyKey[]): unknown => {
    if (Array.isArray(value)) return value.map((item, i) => expand(item, [...path, i]));
    if (isObject(value)) {
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, expand(item, [...path, key])]));
    }
    if (typeof value !== "string") return value;

    return value.replace(/(\$?)\$\{\s*([A-Za-z_]\w*)\s*\}/g, (written, escaped: string, name: string) => {
      if (escaped) return written.slice(1);
      const found = Object.hasOwn(env, name) ? env[name] : undefined;
      if (found === undefined) {
        const message = `${name} is not set in the environment or in .env.${didYouMean(name, Object.keys(env))}`;
        faults.push({ path, message });
      }
      return found ?? written;
    });
  };

  return { expanded: expand(settings, []), faults };
}
