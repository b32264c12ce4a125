import type { ConfigFault } from "./faults.js";
import { objectOr } from "./tree.js";

// What word processors, chat apps and other keyboards put in place of plain characters. On screen they look right.
const LOOKALIKES: readonly [RegExp, string][] = [
  [/[‘’‚“”„«»]/u, "a curly quote"],
  [/[\p{Cf}\0]/u, "an invisible character"],
  [/(?! )\p{Zs}/u, "a special space"],
  [/[\u2010-\u2015\u2212]/u, "a typographic dash"],
  [/(?![0-9])\p{Nd}/u, "a digit of another script"],
  [/[\uFF01-\uFF5E]/u, "a full-width character"],
];

/** Names the first such character, as in "a curly quote (U+201C)". */
export function lookalikeIn(text: string): string | undefined {
  for (const [pattern, name] of LOOKALIKES) {
    const code = pattern.exec(text)?.[0].codePointAt(0);
    if (code !== undefined) return `${name} (U+${code.toString(16).toUpperCase().padStart(4, "0")})`;
  }
  return undefined;
}

/** The same, but only in an id, a key or an address. Prose, and words of other scripts, may hold anything. */
export function lookalikeInToken(value: string): string | undefined {
  const token = value.trim();
  return /\s|(?![a-zA-Z\uFF21-\uFF5A])\p{L}|\p{So}/u.test(token) ? undefined : lookalikeIn(token);
}

/** Finds lookalikes in free-form values, such as a group's id, which would pass the schema and then match nothing. */
export function lookalikeFaults(value: unknown, path: readonly PropertyKey[] = []): ConfigFault[] {
  const fault = (found: string | undefined, at: readonly PropertyKey[], what: string) =>
    found ? [{ path: at, message: `the ${what} holds ${found}. Type it again, in plain characters.` }] : [];

  if (typeof value === "string") return fault(lookalikeInToken(value), path, "value");
  if (Array.isArray(value)) return value.flatMap((item, i) => lookalikeFaults(item, [...path, i]));
  return Object.entries(objectOr(value)).flatMap(([key, item]) => [
    ...fault(lookalikeIn(key), [...path, key], "key"),
    ...lookalikeFaults(item, [...path, key]),
  ]);
}
