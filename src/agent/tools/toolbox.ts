import { z } from "zod";
import { untilAborted, withTimeLimit } from "../../base/abort.js";
import { didYouMean } from "../../base/did-you-mean.js";
import { messageOf } from "../../base/errors.js";
import { clipLine, head } from "../../base/text.js";
import { MINUTE_MS, SECOND_MS } from "../../base/time.js";
import type { MessageContext } from "../../core/message-context.js";
import type { Image, ToolCall, ToolSpec } from "../../core/provider/provider.js";
import { type Approver, specOf, type Tool, type ToolContext, WithImages } from "../../core/tool/tool.js";
import { RESULT_SHARE } from "../context/trimming.js";

const DEFAULT_TIMEOUT_MS = 2 * MINUTE_MS;
const unapproved = (approver: Approver) =>
  `Not run: this call needs ${approver === "owner" ? "the owner's " : ""}approval, which can be asked for only in a live chat.`;

export interface ToolLabel {
  emoji: string;
  title: string;
  summary: string;
  raw: string;
}

export interface ToolResult {
  text: string;
  failed: boolean;
  images?: Image[];
}

export interface PreparedCall {
  label: ToolLabel;
  repeatable: boolean;
  isElevated: boolean;
  needsApproval: boolean;
  approver: Approver;
  /** As the tool will get it. A call that is refused has none. */
  input?: unknown;
  /**
   * Rejects only if the context's signal aborts. Any other failure is a result that the model can act on, and so is
   * the refusal of a call that needs approval and has none.
   */
  run(context: ToolContext, given?: { isApproved: boolean }): Promise<ToolResult>;
}

/** The tools that one conversation may use. */
export class Toolbox {
  readonly specs: ToolSpec[];
  readonly #tools: readonly Tool[];

  constructor(tools: readonly Tool[]) {
    this.#tools = tools;
    this.specs = tools.map(specOf);
  }

  without(isLeftOut: (tool: Tool) => boolean): Toolbox {
    return new Toolbox(this.#tools.filter((tool) => !isLeftOut(tool)));
  }

  prepare(call: ToolCall, { person, sender, conversation }: MessageContext): PreparedCall {
    const tool = this.#tools.find(({ name }) => name === call.name);
    const label = { emoji: tool?.emoji ?? "🔧", title: titleOf(call.name), summary: "", raw: call.arguments };
    const refuse = (text: string): PreparedCall => ({
      label,
      repeatable: true,
      isElevated: false,
      needsApproval: false,
      approver: "owner",
      run: async () => ({ text, failed: true }),
    });

    if (!tool) {
      const names = this.#tools.map(({ name }) => name);
      return refuse(
        `There is no tool "${call.name}".${didYouMean(call.name, names)} Tools: ${names.join(", ") || "none"}.`,
      );
    }
    try {
      const input = tool.input.parse(JSON.parse(call.arguments.trim() || "{}"));
      const { approver = "owner" } = tool;
      const needsApproval = tool.needsApproval
        ? Boolean(tool.needsApproval(input, { person, sender, conversation }))
        : Boolean(tool.approver);
      return {
        label: {
          ...label,
          summary: tool.summarize?.(input) ?? "",
          raw: tool.describeRaw?.(input) ?? JSON.stringify(input),
        },
        repeatable: tool.repeatable ?? false,
        isElevated: tool.elevated ?? false,
        needsApproval,
        approver,
        input,
        run: async (context, given) =>
          needsApproval && !given?.isApproved
            ? { text: unapproved(approver), failed: true }
            : runTool(tool, input, context),
      };
    } catch (error) {
      if (error instanceof z.core.$ZodError) return refuse(`Bad arguments: ${z.prettifyError(error)}`);
      return refuse(`${error instanceof SyntaxError ? "Bad arguments" : "Not run"}: ${messageOf(error)}`);
    }
  }
}

async function runTool(tool: Tool, input: unknown, context: ToolContext): Promise<ToolResult> {
  const limitMs = tool.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  const reason = () => new Error(`Timed out after ${limitMs / SECOND_MS} s. It may have done part of its work.`);

  try {
    const output = await withTimeLimit({ limitMs, parent: context.signal, reason }, (signal) =>
      untilAborted(signal, tool.run(input, { ...context, signal })),
    );
    if (output instanceof WithImages) return { text: output.text, images: output.images, failed: false };
    return { text: typeof output === "string" ? output : (JSON.stringify(output) ?? ""), failed: false };
  } catch (error) {
    context.signal.throwIfAborted();
    return { text: `Error: ${messageOf(error)}`, failed: true };
  }
}

/** Whatever is configured, one result takes at most 30% of the window. */
export function resultLimit(contextWindow: number, configured: number | undefined): number {
  const byWindow = contextWindow >= 200_000 ? 64_000 : contextWindow >= 100_000 ? 32_000 : 16_000;
  return Math.min(configured ?? byWindow, Math.floor(contextWindow * 4 * RESULT_SHARE));
}

export function limitResult(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const marker = `\n[Cut short: the result had ${text.length} characters.]`;
  return head(text, Math.max(0, maxChars - marker.length)) + marker;
}

export function titleOf(name: string): string {
  const words = clipLine(name.replace(/[_-]+/g, " "), 64) || "tool";
  return words.charAt(0).toUpperCase() + words.slice(1);
}
