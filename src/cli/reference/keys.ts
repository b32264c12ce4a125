import type { z } from "zod";
import { MEANINGS, REPEATS } from "./meanings.js";

export type Node = z.core.JSONSchema.JSONSchema;

export interface Key {
  path: string;
  /** The path that it is described under, which is another for a key that repeats one. */
  row: string;
  node: Node;
  isRequired: boolean;
  meaning: string | undefined;
  fallback: string | undefined;
}

export const isNode = (value: unknown): value is Node => typeof value === "object" && value !== null;

/** Every key of a JSON Schema, in the order of their declarations. */
export function keysOf(node: Node, path = ""): Key[] {
  const own = Object.entries(node.properties ?? {}).flatMap(([name, child]) => {
    if (!isNode(child)) return [];
    const at = path ? `${path}.${name}` : name;
    const row = rowOf(at);
    const [meaning, fallback] = [MEANINGS[row]].flat();
    const isRequired = node.required?.includes(name) ?? false;
    return [{ path: at, row, node: child, isRequired, meaning, fallback }, ...keysOf(child, at)];
  });
  const below = (child: unknown, suffix: string) => (isNode(child) ? keysOf(child, path + suffix) : []);
  return [
    ...own,
    ...(node.anyOf ?? []).flatMap((option) => below(option, "")),
    ...below(node.items, "[]"),
    ...below(node.additionalProperties, ".<name>"),
  ];
}

function rowOf(path: string): string {
  const repeat = Object.hasOwn(MEANINGS, path) ? undefined : REPEATS.find(([pattern]) => pattern.test(path));
  return repeat ? rowOf(path.replace(...repeat)) : path;
}
