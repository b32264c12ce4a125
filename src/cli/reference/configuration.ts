import { isNode, type Key, keysOf, type Node } from "./keys.js";
import { code, GENERATED, page, table } from "./markdown.js";

const TYPE_NAMES: Record<string, string> = { string: "text", integer: "whole number", boolean: "true or false" };

const INTRODUCTION = `Every key of [the configuration file](../configuration.md). \`<name>\` stands for a name of your choice, \`[]\` for each
entry of a list, and any other word in angle brackets for each of the keys of that kind.`;

/** Where one set of keys is used under several paths, and the path that the page lists them under. Applied in order. */
const REPEATS: readonly [RegExp, string][] = [
  [/^agents\.list\[\]\.params\./, "agents.defaults.models.<name>.params."],
  [/^agents\.list\[\]\.tools\./, "tools."],
  [/^agents\.list\[\]\./, "agents.defaults."],
  [/\.serviceTiers\.<name>\./, "."],
  [/\.longContext\[\]\./, "."],
  [/\.cliBackends\.[\w-]+\./, ".cliBackends.<program>."],
  [/\.accounts\.<name>\./, "."],
  [/^channels\.\w+\./, "channels.<channel>."],
  [/\.groups\.<name>\.topics\.<name>\./, ".groups.<name>."],
  [/^channels\.<channel>\.groups\.<name>\.tools\./, "tools."],
  [/^budgets\.(?!pools\.)(people\.<name>|\w+)\./, "budgets.<budget>."],
  [/^budgets\.pools\.<name>\.(?=daily|monthly)/, "budgets.<budget>."],
  [/^channels\.<channel>\.groups\.<name>\.budget\./, "budgets.<budget>."],
  [/\.(daily|monthly)\./, ".<period>."],
];

export function configurationPage(schema: Node): string {
  const keys = REPEATS.reduce(mergeRepeats, keysOf(schema));
  const sections = keys
    .filter(({ path }) => !path.includes("."))
    .flatMap((top) => {
      const own = keys.filter(({ path }) => path.split(/[.[]/)[0] === top.path);
      const cells = own.map((key) => [code(key.path), typeOf(key.node), defaultOf(key), key.node.description ?? ""]);
      return [`## ${top.path}`, table(["Key", "Type", "Default", "Meaning"], cells)];
    });
  return page("# Configuration reference", GENERATED, INTRODUCTION, ...sections);
}

/** Keys become one row if the rule gives them the same path and they have the same description. */
function mergeRepeats(keys: Key[], rule: [RegExp, string]): Key[] {
  return keys.flatMap((key) => {
    const path = key.path.replace(...rule);
    const same = keys.filter((it) => it.node.description === key.node.description && it.path.replace(...rule) === path);
    if (same.length === 1) return key;
    // The row stays where the key of that path is declared, even if a key that repeats it comes first.
    return key === (same.find((it) => it.path === path) ?? same[0]) ? { ...key, path } : [];
  });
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

function defaultOf({ isRequired, node }: Key): string {
  if (isRequired) return "required";
  if (typeof node.defaultsTo === "string") return node.defaultsTo;
  return node.default === undefined || typeof node.default === "object" ? "" : code(node.default);
}
