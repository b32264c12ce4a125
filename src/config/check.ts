import type { z } from "zod";
import { type ConfigFault, configError, didYouMean } from "./faults.js";

export type Checked<T> = { value: T; faults?: undefined } | { value?: undefined; faults: ConfigFault[] };

/** Validates settings and words each fault for a person. No message repeats a value that could be a secret. */
export function check<T>(schema: z.ZodType<T>, input: unknown, path: readonly PropertyKey[] = []): Checked<T> {
  const validKeys = new Map<unknown, string[]>();
  const result = schema.safeParse(input, {
    reportInput: true,
    error(issue) {
      if (issue.code === "unrecognized_keys") validKeys.set(issue.keys, keysOf(issue.inst));
      return undefined;
    },
  });
  if (result.success) return { value: result.data };

  const describe = (issue: z.core.$ZodIssue, base: readonly PropertyKey[]): ConfigFault[] => {
    const at = [...base, ...issue.path];
    if (issue.code === "unrecognized_keys") {
      return issue.keys.map((key) => ({
        path: [...at, key],
        message: unknownKey(key, validKeys.get(issue.keys) ?? []),
      }));
    }
    const branch = issue.code === "invalid_union" ? intendedBranch(issue) : undefined;
    return branch ? branch.flatMap((inner) => describe(inner, at)) : [{ path: at, message: explain(issue) }];
  };
  return { faults: result.error.issues.flatMap((issue) => describe(issue, path)) };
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

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function unknownKey(key: string, valid: string[]): string {
  return `unknown key.${didYouMean(key, valid) || ` The keys here are ${valid.join(", ")}.`}`;
}

/** Of a union's alternatives, the one that has the shape of what was written. */
function intendedBranch({ errors, input }: z.core.$ZodIssueInvalidUnion): z.core.$ZodIssue[] | undefined {
  const wrongShape = ({ path, code }: z.core.$ZodIssue) =>
    path.length === 0 && (code === "invalid_type" || (code === "invalid_value" && isObject(input)));
  return errors.find((issues) => !issues.some(wrongShape));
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
      return `must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}.`;
    case "too_big":
      return `must be at most ${issue.maximum}.`;
    default:
      return issue.message === "Invalid input" ? "has the wrong type." : issue.message;
  }
}
