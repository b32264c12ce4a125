import type { Fields } from "../storage/backend.js";

/** The fields whose names start with the prefix, by the rest of their names. */
export function withPrefix(fields: Fields, prefix: string): [string, string][] {
  return Object.entries(fields).flatMap(([field, value]) =>
    field.startsWith(prefix) ? [[field.slice(prefix.length), value]] : [],
  );
}
