// Rewrites tools' schemas into what a server takes. A rewrite only ever loosens a schema, and the tool still checks its
// input against its own.

import type { Model, ToolSpec } from "../../core/provider/provider.js";
import { mayBeLocal } from "./local-server.js";

type Schema = Record<string, unknown>;
type Rule = (schema: Schema) => Schema;

/** The keywords whose values are schemas: one, a list, or a table by name. */
const ONE = ["items", "not", "contains", "propertyNames", "if", "then", "else"];
const LISTS = ["anyOf", "oneOf", "allOf", "prefixItems"];
const TABLES = ["properties", "patternProperties", "$defs", "definitions"];

/** Stands for `true`, which local servers refuse, and is not empty, which llama.cpp would read as "an object". */
const ANYTHING: Schema = { description: "Any value" };

/** llama.cpp writes a bound out as that many repetitions, and drops its whole grammar at this many. */
const TOO_MANY = 2000;
const BOUNDS = ["minLength", "maxLength", "minItems", "maxItems"];

const isSchema = (value: unknown): value is Schema =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const without = (schema: Schema, isDropped: (keyword: string, value: unknown) => boolean): Schema =>
  Object.fromEntries(Object.entries(schema).filter(([keyword, value]) => !isDropped(keyword, value)));

/** Anthropic takes only draft 2020-12, where a tuple is `prefixItems`. OpenAI wants one schema as every array's `items`. */
function withOneItemSchema(schema: Schema): Schema {
  if (![schema.type].flat().includes("array") && !Array.isArray(schema.items)) return schema;
  const { items, additionalItems, ...rest } = schema;
  const [tuple, further] = Array.isArray(items) ? [items, additionalItems] : [schema.prefixItems, items];
  if (!Array.isArray(tuple) || tuple.length === 0) return { ...schema, items: isSchema(items) ? items : ANYTHING };
  // llama.cpp applies `items` to the tuple's own members too.
  return { ...rest, prefixItems: tuple, items: { anyOf: further ? [...tuple, further] : tuple } };
}

/** Old drafts had flags where there is now a list or a number. */
const withoutOldFlags: Rule = (schema) =>
  without(schema, (keyword, value) => /^(required|exclusiveM..imum)$/.test(keyword) && typeof value === "boolean");

const withoutLargeBounds: Rule = (schema) =>
  without(schema, (keyword, value) => BOUNDS.includes(keyword) && Number(value) >= TOO_MANY);

/** llama.cpp refuses a pattern that is not anchored, and cannot read common escapes such as `\d`. */
function withPatternInWords({ pattern, ...schema }: Schema): Schema {
  if (pattern === undefined) return schema;
  // A format, such as `email`, says the same in fewer words.
  if (schema.format) return schema;
  return { ...schema, description: [schema.description, `Must match /${pattern}/`].filter(Boolean).join(" ") };
}

const withoutRootReference: Rule = (schema) =>
  schema.$ref === "#" ? { ...without(schema, (keyword) => keyword === "$ref"), type: "object" } : schema;

const FOR_ALL = [withOneItemSchema, withoutOldFlags];
const FOR_LOCAL = [...FOR_ALL, withoutLargeBounds, withPatternInWords, withoutRootReference];

function rewrite(given: unknown, rules: Rule[]): Schema {
  if (!isSchema(given)) return ANYTHING;
  const schema = rules.reduce((result, rule) => rule(result), given);
  const within = (value: unknown) => rewrite(value, rules);

  const entries = Object.entries(schema).map(([keyword, value]) => {
    if (ONE.includes(keyword) || (keyword === "additionalProperties" && isSchema(value)))
      return [keyword, within(value)];
    if (LISTS.includes(keyword) && Array.isArray(value)) return [keyword, value.map(within)];
    if (!TABLES.includes(keyword) || !isSchema(value)) return [keyword, value];
    return [keyword, Object.fromEntries(Object.entries(value).map(([name, member]) => [name, within(member)]))];
  });
  return Object.fromEntries(entries);
}

/** Each tool is rewritten once, and not for each request. */
function fitter(rules: Rule[]): (tool: ToolSpec) => ToolSpec {
  const known = new WeakMap<ToolSpec, ToolSpec>();
  return (tool) => {
    const fitted = known.get(tool) ?? { ...tool, parameters: rewrite(tool.parameters, rules) };
    known.set(tool, fitted);
    return fitted;
  };
}

const forVendor = fitter(FOR_ALL);
const forLocal = fitter(FOR_LOCAL);

/** A provider that answers requests itself gets the schemas as they are. */
export function fitTools(tools: ToolSpec[], model: Model): ToolSpec[] {
  if (!model.api) return tools;
  return tools.map(mayBeLocal(model) ? forLocal : forVendor);
}
