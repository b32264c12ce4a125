import { z } from "zod";
import { optional, text } from "./values.js";

const toolNames = z.array(text);

export const toolFilter = z.strictObject({
  allow: optional(toolNames, "Only these tools are offered", "all but the optional ones"),
  alsoAllow: optional(toolNames, "Adds tools, such as `llm-task`, and removes none"),
  deny: optional(toolNames, "These are never offered"),
});

export type ToolFilter = z.output<typeof toolFilter>;
