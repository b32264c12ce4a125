// Settings as they were written, before any schema has vouched for their shape.

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function valueAt(settings: unknown, path: readonly PropertyKey[]): unknown {
  return path.reduce((value: unknown, key) => Object(value)[key], settings);
}

/** A changed copy. Missing sections are made; one of the wrong kind is left for the schema to report. */
export function updateAt(
  settings: unknown,
  [key, ...rest]: readonly PropertyKey[],
  change: (old: unknown) => unknown,
): unknown {
  if (key === undefined) return change(settings);
  if (Array.isArray(settings)) return settings.map((item, i) => (i === key ? updateAt(item, rest, change) : item));

  const section = settings ?? {};
  if (!isObject(section)) return section;
  const { [String(key)]: old, ...others } = section;
  const value = updateAt(old, rest, change);
  return value === undefined ? others : { ...section, [key]: value };
}

/** The section, or an empty one in place of anything else. */
export function objectOr(value: unknown): Record<string, unknown> {
  return isObject(value) ? value : {};
}

/** True as well of a value that holds itself, as a YAML alias can make one. */
export function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => isDeeperThan(levels - 1, item));
}
