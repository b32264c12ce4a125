import type { Button } from "./channel/messages.js";
import type { MessageContext } from "./message-context.js";

/** How a command is written, and who may use it. The parser, /help and the platforms' menus all work from this. */
export interface CommandSpec {
  /** Lower-case letters, digits and `_`. A built-in may have a second word, where its first is a directive's. */
  name: string;
  /** For /help and menus. A built-in's is in the message catalog. */
  description?: string;
  aliases?: readonly string[];
  /** What may follow the name: any text, or one of some words. With anything else, the message is not this command. */
  takes?: "text" | readonly string[];
  /** Who may use it besides authorized senders. */
  openTo?: "everyone" | "own direct chat";
  /** Only owners may use it, and /help lists it for nobody else. */
  ownerOnly?: boolean;
}

/**
 * What a command is given.
 *
 * @example
 * run: ({ text, sender }) => `Thank you, ${sender.name}. Noted: ${text}`
 */
export interface CommandContext extends MessageContext {
  /** What follows the name, trimmed. */
  text: string;
  /** With the conversation, it names this message. After a crash a command can run twice, and this is then the same. */
  messageId: string;
  /** Aborts at the time limit of ten seconds. */
  signal: AbortSignal;
}

/**
 * A reply, which is shown exactly as it is, or a `prompt` that the model answers as if the sender had written it.
 * Nothing in a prompt is read as a directive.
 *
 * @example
 * run: ({ text }) => ({ reply: "Looking…", prompt: `Explain this error to a beginner: ${text}` })
 */
export type CommandResult = string | { reply?: string; buttons?: Button[]; prompt?: string } | undefined;

/**
 * A whole message that asks the bot itself for something. A built-in has more in its context and its result.
 *
 * @example
 * const ping: Command = defineCommand({ name: "ping", description: "Check the bot", run: () => "Pong." });
 */
export interface Command<Context = CommandContext, Result = CommandResult> extends CommandSpec {
  /** The chat's next message waits for it. If it throws, that is logged and the sender is told that something went wrong. */
  run: (context: Context) => Result | Promise<Result>;
}

/**
 * Declares a command, which menus and `/help` then list. It takes any text, and is for members and owners unless
 * `openTo` or `ownerOnly` says otherwise. It replaces a built-in command or directive of the same name, except
 * `/approve` and `/deny`.
 *
 * @example
 * const ticket = defineCommand({
 *   name: "ticket",
 *   description: "Open a ticket",
 *   run: async ({ text, person }) => `Opened ticket ${await desk.open(person, text)}.`,
 * });
 */
export function defineCommand(command: Command & { description: string }): Command {
  return { takes: "text", ...command };
}
