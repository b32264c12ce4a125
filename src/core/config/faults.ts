import { didYouMean } from "../../base/did-you-mean.js";
import { NatterError } from "../../base/errors.js";

export interface ConfigFault {
  path: readonly PropertyKey[];
  message: string;
  /** For code that treats some faults apart. An `unknown_name` is a value that points at nothing. */
  kind?: "missing" | "unknown_key" | "unknown_name";
}

export function configError(faults: readonly ConfigFault[], source = "The configuration"): NatterError {
  const lines = new Set(faults.map(({ path, message }) => `  - ${formatPath(path)}: ${message}`));
  const heading = `${source} has ${lines.size === 1 ? "a problem" : `${lines.size} problems`}:`;
  return new NatterError([heading, ...lines].join("\n"), { code: "bad_config" });
}

/** For a file that cannot be read as far as its keys. */
export function badFile(message: string): NatterError {
  return new NatterError(message, { code: "bad_config" });
}

/** Makes a check that a name is one of `names`. `what` is such as "tool". */
export function oneOf(what: string, names: readonly string[]) {
  return (name: string, path: readonly PropertyKey[]): ConfigFault[] => {
    if (names.includes(name)) return [];
    const hint = didYouMean(name, names) || ` Use one of ${names.join(", ")}.`;
    return [{ path, kind: "unknown_name", message: `there is no ${what} "${name}".${hint}` }];
  };
}

/**
 * Zod can format a path too, but loading it would dominate the time of a command that only connects to a running bot.
 */
export function formatPath(path: readonly PropertyKey[]): string {
  const steps = path.map((key) =>
    typeof key === "string" && /^[\w$]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`,
  );
  return steps.join("").replace(/^\./, "") || "the top level";
}
