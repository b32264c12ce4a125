// What each server refuses in a tool's schema.

import { demand } from "./dialect.js";

const TYPES = ["string", "number", "integer", "boolean", "null", "array", "object"];

/** A schema, or whatever stands where one should. */
interface Node {
  type?: string | string[];
  items?: Node | Node[];
  prefixItems?: Node[];
  anyOf?: Node[];
  oneOf?: Node[];
  allOf?: Node[];
  properties?: Record<string, Node>;
  $defs?: Record<string, Node>;
  $ref?: string;
  pattern?: string;
  required?: unknown;
  description?: unknown;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
}

interface Declared {
  name?: string;
  parameters?: Node;
  input_schema?: Node;
  inputSchema?: { json: Node };
}

type Tool = Declared & { function?: Declared; toolSpec?: Declared };

export interface WithTools {
  tools?: Tool[];
  toolConfig?: { tools?: Tool[] };
}

function nodesIn(node: Node): Node[] {
  const { items = [], prefixItems = [], anyOf = [], oneOf = [], allOf = [], properties = {}, $defs = {} } = node;
  const within = [items, prefixItems, anyOf, oneOf, allOf, Object.values(properties), Object.values($defs)].flat();
  return [node, ...within.flatMap(nodesIn)];
}

/** Every node of every tool's schema, in whichever API's shape the request has them. */
function schemasIn({ tools, toolConfig }: WithTools) {
  return (tools ?? toolConfig?.tools ?? []).flatMap((tool, index) => {
    const { name, parameters, input_schema, inputSchema } = tool.function ?? tool.toolSpec ?? tool;
    const root = parameters ?? input_schema ?? inputSchema?.json ?? {};
    return nodesIn(root).map((node) => ({ name, index, node }));
  });
}

const hasKnownTypes = ({ type = [] }: Node) => [type].flat().every((name) => TYPES.includes(name));
const isDraft2020 = (node: Node) => hasKnownTypes(node) && !Array.isArray(node.items) && hasRequiredList(node);
const hasRequiredList = ({ required = [] }: Node) => Array.isArray(required);

export function checkOpenAiSchemas(body: WithTools): void {
  for (const { name, node } of schemasIn(body)) {
    demand(isDraft2020(node), `Invalid schema for function '${name}': it is not valid under any of the given schemas.`);
    demand(node.type !== "array" || node.items, `Invalid schema for function '${name}': array schema missing items.`);
  }
}

export function checkClaudeSchemas(body: WithTools): void {
  for (const { index, node } of schemasIn(body)) {
    demand(
      isDraft2020(node),
      `tools.${index}.custom.input_schema: JSON schema is invalid. It must match draft 2020-12`,
    );
  }
}

/** Ollama reads a schema into structs, so a value of another type is an error. */
export function checkOllamaSchemas(body: WithTools): void {
  for (const { node } of schemasIn(body)) {
    demand(
      typeof node === "object" && hasRequiredList(node) && typeof (node.description ?? "") === "string",
      "json: cannot unmarshal into Go struct field ToolFunctionParameters.tools.function.parameters.properties",
    );
  }
}

/** The real server only logs a grammar that it cannot parse, and goes on without one. Here that is a refusal too. */
export function checkLlamaSchemas(body: WithTools): void {
  const failed = "JSON schema conversion failed:";
  for (const { node } of schemasIn(body)) {
    const { pattern = "^$", $ref, minLength = 0, maxLength = 0, minItems = 0, maxItems = 0 } = node;
    demand(typeof node === "object" && hasKnownTypes(node), `${failed} Unrecognized schema`);
    demand(/^\^.*\$$/.test(pattern), `${failed} Pattern must start with '^' and end with '$'`);
    demand($ref !== "#", `${failed} Unsupported ref: #`);
    demand(!/\\[dws]/i.test(pattern), "failed to parse grammar: unknown escape");
    demand(Math.max(minLength, maxLength, minItems, maxItems) < 2000, "failed to parse grammar: too many repetitions");
  }
}
