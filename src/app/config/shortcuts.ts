import type { Env } from "../../core/config/environment.js";
import { type ConfigFault, formatPath } from "../../core/config/faults.js";
import { isObject, updateAt } from "../../core/config/tree.js";

interface Shortcut {
  variable: string;
  path: readonly string[];
  /** Without this, the variable replaces what the file says. */
  merge?(value: string, written: unknown): unknown;
}

const SHORTCUTS: readonly Shortcut[] = [
  { variable: "NATTER_MODEL", path: ["agents", "defaults", "model"], merge: withPrimary },
  {
    variable: "NATTER_OWNER",
    path: ["commands", "ownerAllowFrom"],
    merge: (owners, written) => [...[written ?? []].flat(), ...owners.split(/[\s,]+/).filter(Boolean)],
  },
  { variable: "NATTER_LOG_LEVEL", path: ["logging", "level"] },
  { variable: "REDIS_URL", path: ["queue", "redisUrl"], merge: (url, written) => written ?? url },
];

/** Writes the variables that stand for a key into the configuration. `attribute` names the variable in such a key's faults. */
export function withShortcuts(written: unknown, env: Env) {
  const used = SHORTCUTS.filter(({ variable }) => env[variable] !== undefined);
  const config = used.reduce(
    (settings, { variable, path, merge = (value) => value }) =>
      updateAt(settings, path, (old) => merge(env[variable] ?? "", old)),
    written,
  );

  const attribute = (fault: ConfigFault): ConfigFault => {
    const source = used.find(({ path }) => formatPath(fault.path).startsWith(formatPath(path)));
    return source ? { ...fault, message: `${fault.message} (${source.variable} also sets this.)` } : fault;
  };
  return { config, attribute };
}

export function withModel(written: unknown, model: string): unknown {
  return withShortcuts(written, { NATTER_MODEL: model }).config;
}

function withPrimary(primary: string, written: unknown): unknown {
  return isObject(written) ? { ...written, primary } : primary;
}
