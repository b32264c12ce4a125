import type { z } from "zod";
import { didYouMean } from "../../base/did-you-mean.js";
import { type ConfigFault, configError } from "./faults.js";
import { isObject, updateAt, valueAt } from "./tree.js";

export type Checked<T> = { value: T; faults?: undefined } | { value?: undefined; faults: ConfigFault[] };

/** Validates settings and words each fault for a person. No message repeats a value that could be a secret. */
export function check<T>(schema: z.ZodType<T>, input: unknown, path: readonly PropertyKey[] = []): Checked<T> {
  const validKeys = new Map<unknown, string[]>();
  const result = schema.safeParse(input, {
    reportInput: true,
    // Compiling a parser pays only for a schema that is used many times.
    jitless: true,
    error(issue) {
      if (issue.code === "unrecognized_keys") validKeys.set(issue.keys, keysOf(issue.inst));
      return undefined;
    },
  });
  if (result.success) return { value: result.data };

  const issues = result.error.issues.flatMap(withinUnion);
  const coerced = issues.reduce(coerce, input);
  if (coerced !== input) return check(schema, coerced, path);

  const faults = issues.flatMap((issue): ConfigFault[] => {
    const at = [...path, ...issue.path];
    if (issue.code !== "unrecognized_keys")
      return [{ path: at, message: explain(issue), ...(isMissing(issue) && { kind: "missing" }) }];
    return issue.keys.map((key) => unknownKey(at, key, validKeys.get(issue.keys) ?? []));
  });
  return { faults };
}

const SPELLINGS: Record<string, RegExp> = { boolean: /^(true|false)$/i, number: /^-?(0|[1-9]\d*)(\.\d+)?$/ };

/** Converts a value to the type expected: `${VARIABLE}` always yields text, and YAML reads a blank as null. */
function coerce(settings: unknown, issue: z.core.$ZodIssue): unknown {
  const written = valueAt(settings, issue.path);
  if (written === null && typeof issue.path.at(-1) === "string") return updateAt(settings, issue.path, () => undefined);
  if (issue.code !== "invalid_type" || typeof written !== "string") return settings;

  if (!SPELLINGS[issue.expected]?.test(written.trim())) return settings;
  return updateAt(settings, issue.path, () => JSON.parse(written.toLowerCase()));
}

/** As `check`, but throws. */
export function checked<T>(schema: z.ZodType<T>, input: unknown, path: readonly PropertyKey[] = []): T {
  const { value, faults } = check(schema, input, path);
  if (faults) throw configError(faults);
  return value;
}

function keysOf(schema: unknown): string[] {
  return isObject(schema) && isObject(schema.shape) ? Object.keys(schema.shape) : [];
}

export function unknownKey(section: ConfigFault["path"], key: string, valid: readonly string[]): ConfigFault {
  const hint = didYouMean(key, valid) || ` The keys here are ${valid.join(", ")}.`;
  return { path: [...section, key], kind: "unknown_key", message: `unknown key.${hint}` };
}

/** A rule that wants one of several keys says so by `params: { isMissing: true }`. */
function isMissing(issue: z.core.$ZodIssue): boolean {
  return issue.input === undefined || (issue.code === "custom" && issue.params?.isMissing === true);
}

/** For a union, the faults of the alternative that has the shape of what was written. */
function withinUnion(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== "invalid_union") return [issue];
  const wrongShape = ({ path, code }: z.core.$ZodIssue) =>
    path.length === 0 && (code === "invalid_type" || (code === "invalid_value" && isObject(issue.input)));

  const intended = issue.errors.find((issues) => !issues.some(wrongShape));
  return intended?.flatMap((inner) => withinUnion({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue];
}

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  int: "a whole number",
  number: "a number",
  boolean: "true or false",
  array: "a list",
  object: "a group of settings",
  record: "a group of settings",
};

function explain(issue: z.core.$ZodIssue): string {
  if (issue.input === undefined) return "missing.";

  if (typeof issue.input === "number" && !Number.isFinite(issue.input)) return "must be a finite number.";

  switch (issue.code) {
    case "invalid_type": {
      const found =
        issue.input === null ? "nothing" : TYPE_NAMES[Array.isArray(issue.input) ? "array" : typeof issue.input];
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}, but is ${found ?? typeof issue.input}.`;
    }
    case "invalid_value": {
      const values = issue.values.map(String);
      return `must be one of ${values.join(", ")}.${didYouMean(String(issue.input), values)}`;
    }
    case "too_small":
      if (issue.origin === "string") return issue.message;
      if (issue.origin === "array" && issue.minimum === 1) return "is empty.";
      return `must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}.`;
    case "too_big":
      return `must be at most ${issue.maximum}.`;
    default:
      return issue.message === "Invalid input" ? "has the wrong type." : issue.message;
  }
}
