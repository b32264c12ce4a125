import { isNode, type Key, keysOf, type Node } from "./keys.js";
import { code, GENERATED, page, table } from "./markdown.js";

const TYPE_NAMES: Record<string, string> = { string: "text", integer: "whole number", boolean: "true or false" };

const INTRODUCTION = `Every key of [the configuration file](../configuration.md). \`<name>\` stands for a name of your choice, \`[]\` for each
entry of a list, and any other word in angle brackets for each of the keys of that kind.`;

export function configurationPage(schema: Node): string {
  const keys = keysOf(schema);
  // A row stands where its own key is declared, even if a key that repeats it comes first.
  const placeOf = (name: string) => keys.find(({ path }) => path === name) ?? keys.find(({ row }) => row === name);
  const rows = keys.filter((key) => placeOf(key.row) === key);
  const sections = rows
    .filter(({ row }) => !row.includes("."))
    .flatMap((top) => {
      const own = rows.filter(({ row }) => row.split(/[.[]/)[0] === top.row);
      const cells = own.map((key) => [code(key.row), typeOf(key.node), defaultOf(key), key.meaning ?? ""]);
      return [`## ${top.row}`, table(["Key", "Type", "Default", "Meaning"], cells)];
    });
  return page("# Configuration reference", GENERATED, INTRODUCTION, ...sections);
}

function typeOf({ anyOf, enum: values, type, items, properties }: Node): string {
  if (anyOf) return anyOf.flatMap((option) => (option.type === "null" ? [] : typeOf(option))).join(", or ");
  if (values) return values.map(code).join(", ");
  if (type === "array") return isNode(items) && !items.properties ? `list of ${typeOf(items)}` : "list";
  if (type === "object") return properties ? "section" : "map";
  return [type ?? "any"]
    .flat()
    .map((name) => TYPE_NAMES[name] ?? name)
    .join(" or ");
}

function defaultOf({ isRequired, fallback, node }: Key): string {
  if (isRequired) return "required";
  return fallback ?? (node.default === undefined || typeof node.default === "object" ? "" : code(node.default));
}
