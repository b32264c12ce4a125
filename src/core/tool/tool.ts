import { z } from "zod";
import type { NewFile } from "../channel/messages.js";
import type { MessageContext } from "../message-context.js";
import type { Image, ToolSpec } from "../provider/provider.js";
import type { Delegate, Jobs, Space } from "./context.js";
import type { Expense } from "./expense.js";
import type { Memory } from "./memory.js";

/** What a tool is given besides its input. */
export interface ToolContext extends MessageContext {
  /** Aborts on /stop and at the time limit. The turn moves on whether or not the tool heeds it. */
  signal: AbortSignal;
  /** Calls a model or runs a sub-agent, at the turn's expense. */
  delegate: Delegate;
  /** The files that this conversation may reach. Its `resolveForWriting` refuses what the sender may not change. */
  space: Space;
  /** This conversation's own notes, and the agent's shared documents. */
  memory: Memory;
  /** The reminders and recurring jobs that the sender may manage here. One that is added reports to this chat. */
  jobs: Jobs;
  /**
   * Tells the chat how a slow call is getting on, in one line. It replaces the last one where the channel has drafts, and
   * elsewhere is a message, of which one is sent in ten seconds at most. A heartbeat or a job shows none.
   *
   * @example
   * context.progress(`Checked ${done} of ${printers.length} printers`);
   */
  progress(text: string): void;
  /**
   * Posts plain text in this chat, after the names of people who are pinged by it. It is stored once this resolves.
   * Nothing else that the bot sends pings anybody.
   *
   * @example
   * await context.mention({ person: "slack:U024BE7LH", name: "Dana" }, "Ticket 7 needs you.");
   */
  mention(people: Mentioned | readonly Mentioned[], text: string): Promise<void>;
  /**
   * Hands this conversation to a human, for a time such as `2h` or until it is resumed. This turn still gives its answer.
   *
   * @example
   * await context.mention(onCall, "A customer needs you.");
   * await context.pause("2h");
   */
  pause(duration?: string): Promise<void>;
  /** Ends a pause, as `/resume` does. Jobs and hooks still run in a paused conversation, so their tools can. */
  resume(): Promise<void>;
  /**
   * Does work that costs money, within the turn's budgets. If they have no room, it rejects and the work does not begin.
   *
   * @example
   * await context.pay({ name: "sms", usd: 0.04, signal: context.signal }, () => sendSms(number, text));
   */
  pay<Result>(expense: Expense, work: () => Promise<Result>): Promise<Result>;
  /** The card that `/status` shows the sender. */
  status(): Promise<string>;
  /** A result of more characters than this is cut short. */
  maxResultChars: number;
  /** A result of more tokens than this is cut short too. With a small context window, this limit can come first. */
  maxResultTokens: number;
  /** Scales an image and stores it, for a `WithImages` result. Throws if the model takes no images. */
  storeImage(bytes: Uint8Array): Promise<Image>;
  /**
   * Sends a file to this chat once the call has ended. Resolves with `false` if the chat takes no files or none so large,
   * and then both the person and the model are told.
   *
   * @example
   * await context.attach({ name: "orders.csv", bytes: Buffer.from(csv) });
   */
  attach(file: NewFile): Promise<boolean>;
  /** Saves a file under `inbox/` as an attachment is, for the model to read or send on. Resolves with its path. */
  keep(file: { name?: string; mediaType?: string; bytes: Uint8Array }): Promise<string>;
}

/**
 * Somebody to ping. `name` is shown where the platform does not supply one, and defaults to their id.
 *
 * @example
 * const onCall: Mentioned = { person: "telegram:123", name: "Dana" };
 */
export interface Mentioned {
  person: string;
  name?: string;
}

/** A result that has images for the model to look at. */
export class WithImages {
  readonly text: string;
  readonly images: Image[];

  constructor(text: string, images: Image[]) {
    this.text = text;
    this.images = images;
  }
}

/**
 * Who approves a tool's calls: an owner, the person who asked, or one of some `people`, who are asked in `chat`.
 * That chat is named as for `bot.send`, and may be on any channel. None of those people can approve their own request.
 *
 * @example
 * const managers: Approver = { people: ["slack:U024BE7LH", "slack:U0G9QF9C6"], chat: "slack:C0REFUNDS" };
 */
export type Approver =
  "owner" | "sender" | { people: readonly string[]; chat: string; thread?: string; account?: string };

export interface Tool<Input = unknown> {
  /** Letters, digits, `_` and `-`. */
  name: string;
  /** Tells the model when to use it. */
  description: string;
  input: z.ZodType<Input>;
  /** A JSON Schema to show the model, in place of the one that `input` gives. */
  parameters?: Record<string, unknown>;
  /** Off until an `allow` or `alsoAllow` list names it. */
  optional?: boolean;
  /** Shown at the start of the tool's progress message. */
  emoji?: string;
  /** A short label for people, such as "look up order A7". */
  summarize?(input: Input): string;
  /** The exact call behind the label, for approvals and `toolProgressDetail: "raw"`. Defaults to the input as JSON. */
  describeRaw?(input: Input): string;
  /** Returns text for the model, or a value that it gets as JSON. If it throws, the model gets the message. */
  run(input: Input, context: ToolContext): unknown;
  /** Whether to run it again when a crash has left its outcome unknown. */
  repeatable?: boolean;
  /** Offered only in an owner's direct chat and in trusted groups. */
  ownerOnly?: boolean;
  /** Offered only in an owner's direct chat, and governed by `/elevated`: `off` removes it, and `full` never asks. */
  elevated?: boolean;
  /**
   * Whether this call must wait for approval. It cannot be async. Where nobody can be asked, as in a job, the call is refused.
   *
   * @example
   * needsApproval: ({ amount }, { sender }) => amount > 50 || sender.role === "guest"
   */
  needsApproval?(input: Input, asker: MessageContext): boolean;
  /**
   * Who is asked. Defaults to an owner. A tool that has this and no `needsApproval` asks about every call.
   *
   * @example
   * approver: "sender"
   */
  approver?: Approver;
  /** Defaults to two minutes. */
  timeoutMs?: number;
}

/** Declares something that the model can do. `input` checks what the model sends, and types what `run` gets. */
export function defineTool<Input>(tool: Tool<Input>): Tool<Input> {
  return tool;
}

const specs = new WeakMap<Tool, ToolSpec>();

/** Describes a tool to a model. Throws if its input has no JSON Schema. */
export function specOf(tool: Tool): ToolSpec {
  let spec = specs.get(tool);
  if (!spec) {
    if (!tool.input?._zod) throw new Error("it must be a schema of Zod 4, such as z.object({})");
    const { $schema: _, ...parameters } = z.toJSONSchema(tool.input, {
      io: "input",
      override({ zodSchema, jsonSchema }) {
        keepDescription(zodSchema, jsonSchema);
        dropIntegerBounds(jsonSchema);
      },
    });
    spec = { name: tool.name, description: tool.description, parameters: tool.parameters ?? parameters };
    specs.set(tool, spec);
  }
  return spec;
}

/** A program has its own copy of Zod, and early releases of Zod 4 keep descriptions where no other copy looks. */
function keepDescription(schema: object, jsonSchema: z.core.JSONSchema.BaseSchema): void {
  if ("description" in schema && typeof schema.description === "string") jsonSchema.description ??= schema.description;
}

/** Zod spells out the safe range of every integer, which costs tokens in each request and tells the model nothing. */
function dropIntegerBounds(jsonSchema: z.core.JSONSchema.BaseSchema): void {
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
}
