import type { z } from "zod";

export type Node = z.core.JSONSchema.JSONSchema;

export interface Key {
  path: string;
  node: Node;
  isRequired: boolean;
}

export const isNode = (value: unknown): value is Node => typeof value === "object" && value !== null;

/** Every key of a JSON Schema, in the order of their declarations. */
export function keysOf(node: Node, path = ""): Key[] {
  const own = Object.entries(node.properties ?? {}).flatMap(([name, child]) => {
    if (!isNode(child)) return [];
    const at = path ? `${path}.${name}` : name;
    const isRequired = node.required?.includes(name) ?? false;
    return [{ path: at, node: child, isRequired }, ...keysOf(child, at)];
  });
  const below = (child: unknown, suffix: string) => (isNode(child) ? keysOf(child, path + suffix) : []);
  return [
    ...own,
    ...(node.anyOf ?? []).flatMap((option) => below(option, "")),
    ...below(node.items, "[]"),
    ...below(node.additionalProperties, ".<name>"),
  ];
}
