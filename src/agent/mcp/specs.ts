import type { Tool as ListedTool } from "@modelcontextprotocol/client";
import { clip } from "../../base/text.js";
import type { ToolSpec } from "../../core/provider/provider.js";
import { toolName } from "./names.js";

const MAX_DESCRIPTION_LENGTH = 4000;
/** OpenAI or Anthropic rejects the whole request if a tool's schema has one of these keywords at its top level. */
const NOT_AT_TOP = ["anyOf", "oneOf", "allOf", "not", "enum", "const"];

export interface RemoteSpec extends ToolSpec {
  /** The server's own name for the tool. */
  remoteName: string;
}

/** In the order of their names, whatever order the server lists them in, so that prompts stay the same. */
export function toSpecs(server: string, listed: readonly ListedTool[]): RemoteSpec[] {
  // One that runs only as a background task would refuse every call.
  const specs = listed
    .filter(({ execution }) => execution?.taskSupport !== "required")
    .map((tool) => toSpec(server, tool));
  const byName = new Map(specs.map((spec) => [spec.name, spec]));
  return [...byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

function toSpec(server: string, { name, title, description, inputSchema }: ListedTool): RemoteSpec {
  const keywords = Object.entries(inputSchema).filter(([keyword]) => keyword !== "$schema");
  const kept = keywords.filter(([keyword]) => !NOT_AT_TOP.includes(keyword));
  const moved = keywords.filter(([keyword]) => NOT_AT_TOP.includes(keyword));
  const rule = moved.length > 0 ? `\nThe input must also match: ${JSON.stringify(Object.fromEntries(moved))}` : "";

  return {
    name: toolName(server, name),
    remoteName: name,
    description: clip(description || title || name, MAX_DESCRIPTION_LENGTH) + rule,
    // OpenAI also refuses an object that has no `properties`.
    parameters: { type: "object", properties: {}, ...Object.fromEntries(kept) },
  };
}
