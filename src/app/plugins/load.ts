import { execFile } from "node:child_process";
import { createRequire } from "node:module";
import { isAbsolute, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { z } from "zod";
import { codeOf, messageOf } from "../../base/errors.js";
import { check } from "../../core/config/check.js";
import type { ConfigFault } from "../../core/config/faults.js";
import { isObject } from "../../core/config/tree.js";
import { optional, text } from "../../core/config/values.js";
import type { ConfigurablePlugin } from "../../core/plugin/configurable.js";
import type { Plugin } from "../../core/plugin/plugin.js";

const entry = z.strictObject({
  use: text.describe("Its path, from the file's folder, or its package name"),
  settings: optional(z.record(z.string(), z.unknown()), "What the plugin itself asks for"),
});

/** What `plugins` holds in the configuration file. */
export const pluginsSchema = optional(
  z.array(z.union([text, entry])),
  "Plugins to load, by path or package name, each with its own settings",
);

type Path = ConfigFault["path"];

/** Imports the plugins that the file names, in order. Names and paths are resolved from `home`, the file's folder. */
export async function loadPlugins(written: unknown, home: string) {
  const { value: entries = [], faults = [] } = check(pluginsSchema, written ?? undefined, ["plugins"]);
  const plugins: Plugin[] = [];

  for (const [i, named] of entries.entries()) {
    const { use, settings }: z.output<typeof entry> = typeof named === "string" ? { use: named } : named;
    const path = ["plugins", i];
    try {
      const made = makePlugin(await importDefault(use, home), settings, path);
      if (Array.isArray(made)) faults.push(...made);
      else plugins.push(made);
    } catch (error) {
      faults.push({ path, message: `cannot load "${use}": ${messageOf(error).split("\n")[0]}` });
    }
  }
  return { plugins, faults };
}

async function importDefault(name: string, home: string): Promise<unknown> {
  const { default: exported } = await import(await locate(name, home));
  // A module that was compiled to CommonJS has its default export one level down.
  return isObject(exported) && exported.__esModule ? exported.default : exported;
}

async function locate(name: string, home: string): Promise<string> {
  try {
    return pathToFileURL(createRequire(join(home, "natter.js")).resolve(name)).href;
  } catch (error) {
    if (codeOf(error) === "ERR_PACKAGE_PATH_NOT_EXPORTED") return locateForImport(name, home);
    if (codeOf(error) !== "MODULE_NOT_FOUND") throw error;
    throw new Error(
      name.startsWith(".") || isAbsolute(name)
        ? `there is no such file. Paths start from ${home}.`
        : `no such package is installed in ${home}. Install it there, or for a file, start with ./`,
    );
  }
}

/** For a package that `require` cannot see. `import` resolves from a folder only in a process that starts there. */
async function locateForImport(name: string, home: string): Promise<string> {
  const script = "try { console.log(import.meta.resolve(process.argv[1])) } catch {}";
  const args = ["--input-type=module", "--eval", script, "--", name];
  const url = (await promisify(execFile)(process.execPath, args, { cwd: home, env: {} })).stdout.trim();
  if (!url) throw new Error("the package does not export that.");
  return url;
}

function makePlugin(exported: unknown, settings: unknown, path: Path): Plugin | ConfigFault[] {
  const settingsPath = [...path, "settings"];
  if (isPlugin(exported)) {
    return settings ? [{ path: settingsPath, message: `the plugin ${exported.name} takes none.` }] : exported;
  }
  if (isConfigurable(exported)) {
    const made = check(exported.schema, settings ?? {}, settingsPath).faults ?? exported(settings ?? {});
    if (Array.isArray(made) || isPlugin(made)) return made;
  }
  throw new Error("its default export is not a plugin. Make one with definePlugin or configurablePlugin.");
}

function isPlugin(value: unknown): value is Plugin {
  return isObject(value) && typeof value.name === "string" && typeof value.setup === "function";
}

function isConfigurable(value: unknown): value is ConfigurablePlugin {
  return typeof value === "function" && "schema" in value;
}
