import { defineTool } from "natter";
import { z } from "zod";

/** A tool as an MCP server would describe it, with one argument of this schema. */
export const toolWith = (name, value) =>
  defineTool({
    name,
    description: "Takes a value.",
    input: z.object({}),
    parameters: { type: "object", properties: { value } },
    run: () => "Done.",
  });

/** Valid in some draft of JSON Schema, and each refused or misread by some server. */
export const AWKWARD_TOOLS = Object.entries({
  long_text: { type: "string", maxLength: 8000 },
  long_list: { type: "array", items: { type: "string", minLength: 3000 }, maxItems: 5000 },
  unanchored: { type: "string", pattern: "[a-z]+" },
  digits: { anyOf: [{ type: "string", pattern: "^\\d+$" }, { type: "null" }] },
  old_tuple: { type: "array", items: [{ type: "string" }, { type: "number" }], additionalItems: false },
  new_tuple: { type: "array", prefixItems: [{ type: "string" }], items: false },
  any_list: { type: "array" },
  anything: true,
  tree: { type: "array", items: { $ref: "#" } },
  old_flag: { type: "string", required: true },
}).map(([name, value]) => toolWith(name, value));

/** No rewriting saves this one: Ollama refuses its description, and every other server its type. */
export const brokenTool = (name) => toolWith(name, { type: "text", description: 5 });
