import { head } from "../../base/text.js";
import type { ToolContext } from "../../core/tool/tool.js";
import { takeTokens } from "../../models/providers/tokens.js";

/** How much a tool can return and not be cut short. */
export interface Room {
  maxChars: number;
  maxTokens: number;
}

/** The room left after a tool's own remarks. It always fits one character, so that paging advances. */
export function roomAfter(
  remarksChars: number,
  { maxResultChars, maxResultTokens }: Pick<ToolContext, "maxResultChars" | "maxResultTokens">,
): Room {
  return {
    maxChars: Math.max(2, maxResultChars - remarksChars),
    maxTokens: Math.max(1, maxResultTokens - Math.ceil(remarksChars / 4)),
  };
}

/** As much of the start of a text as there is room for. */
export function takeWithin(text: string, { maxChars, maxTokens }: Room): string {
  return takeTokens(head(text, maxChars), maxTokens);
}
