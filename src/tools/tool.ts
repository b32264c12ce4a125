import type { z } from "zod";
import type { Memory } from "../memory/memory.js";
import type { Jobs } from "../schedule/jobs.js";
import type { Space } from "./space.js";

export interface ToolContext {
  /** Aborts on /stop and at the time limit. The turn moves on whether or not the tool heeds it. */
  signal: AbortSignal;
  /** Who sent the message, as `telegram:123`. */
  person: string;
  /** The files that this conversation may reach. */
  space: Space;
  /** This conversation's own notes. */
  memory: Memory;
  /** The sender's reminders and recurring jobs. One that is added reports to this chat. */
  jobs: Jobs;
  /** A longer result is cut short. */
  maxResultChars: number;
}

export interface Tool<Input = unknown> {
  /** Letters, digits, `_` and `-`. */
  name: string;
  /** Tells the model when to use it. */
  description: string;
  input: z.ZodType<Input>;
  /** Starts the tool's bubble. */
  emoji?: string;
  /** A short label for people, such as "look up order A7". */
  summarize?(input: Input): string;
  /** The real thing behind the label, for `toolProgressDetail: "raw"`. Defaults to the input as JSON. */
  describeRaw?(input: Input): string;
  /** Returns text for the model, or a value that it gets as JSON. If it throws, the model gets the message. */
  run(input: Input, context: ToolContext): unknown;
  /** Whether to run it again when a crash has left its outcome unknown. */
  repeatable?: boolean;
  /** Offered only in an owner's direct chat and in trusted groups. */
  ownerOnly?: boolean;
  /** Defaults to two minutes. */
  timeoutMs?: number;
}

export function defineTool<Input>(tool: Tool<Input>): Tool<Input> {
  return tool;
}
