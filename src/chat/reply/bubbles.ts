import type { ToolLabel, ToolResult } from "../../agent/tools/toolbox.js";
import { clip, clipLine } from "../../base/text.js";
import type { Texts } from "../../base/texts/catalog.js";
import type { Reply } from "../../state/outbox/outbox.js";

const MAX_LABEL_LENGTH = 200;
const MAX_OUTPUT_LENGTH = 1500;

export interface BubbleStyle {
  verbose: "on" | "full" | "off";
  detail: "explain" | "raw";
  texts: Texts;
  /** Applied before anything is cut short, as half a secret cannot be recognized. */
  mask(text: string): string;
}

/** What a call is about to do, as plain text. */
export function toolLine({ emoji, title, summary, raw }: ToolLabel, { detail, mask }: BubbleStyle): string {
  const shown = detail === "raw" && raw !== summary ? [summary, raw] : [summary];
  const argument = shown.flatMap((part) => (part ? clipLine(mask(part), MAX_LABEL_LENGTH) : [])).join(", ");
  return `${emoji} ${title}${argument && `: ${argument}`}`;
}

export function toolStartBubbles(label: ToolLabel, style: BubbleStyle): Reply[] {
  return style.verbose === "off" ? [] : [{ kind: "tool", text: toolLine(label, style) }];
}

/** How an editor tells a failed tool, so it is added where a translation lacks it. */
export const FAILURE_MARK = "⚠";

const markFailed = (text: string) => (text.startsWith(FAILURE_MARK) ? text : `${FAILURE_MARK} ${text}`);

/** A failure is always reported, but what a tool returned shows only at `full`. */
export function toolEndBubbles(
  { emoji, title }: ToolLabel,
  result: ToolResult,
  { verbose, texts, mask }: BubbleStyle,
): Reply[] {
  const text = result.failed ? markFailed(texts.turn.toolFailed(title)) : `${emoji} ${title}`;
  if (verbose !== "full") return result.failed ? [{ kind: "tool", text }] : [];
  return [{ kind: "tool", text, code: clip(mask(result.text).trimEnd(), MAX_OUTPUT_LENGTH) || texts.turn.noOutput }];
}
