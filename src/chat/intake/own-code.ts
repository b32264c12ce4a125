import { z } from "zod";
import { logFault } from "../../base/logging/logger.js";
import type { Command, CommandContext } from "../../core/command.js";
import { askRule, runOwnCode } from "../../core/plugin/rules.js";
import { wasSeen } from "../../state/intake/marks.js";
import type { CommandRequest, Outcome } from "../commands/command.js";
import { interpretText } from "../commands/interpret.js";

// A program's own hooks and commands may act on the world, so a message that was already accepted does not reach them.
const REPEAT: Outcome = {};

// Strict, as `{ text }` for `{ reply }` would otherwise send nothing and say nothing.
const commandResult = z.strictObject({
  reply: z.string().optional(),
  buttons: z.array(z.object({ label: z.string(), command: z.string() })).optional(),
  prompt: z.string().optional(),
});

/** What the plugins' `onMessage` hooks put in the place of a message, if one of them stops it. */
export async function screenMessage(request: CommandRequest): Promise<Outcome | undefined> {
  const { parts, account, message, person, sender, conversation, texts } = request;
  if (parts.registry.onMessage.length === 0) return undefined;
  if (await wasSeen(parts.store, account, message)) return REPEAT;

  const { id: messageId, text, quote } = message;
  const files = [...(message.attachments ?? []), ...(quote?.attachments ?? [])];
  const attachments = files.map(({ ref: _, ...described }) => described);
  const context = { person, sender, conversation, messageId, text, quote: quote?.text, attachments };

  for (const { plugin, hook } of parts.registry.onMessage) {
    try {
      const ruling = await askRule((signal) => hook({ ...context, signal }));
      if (ruling) return ruling === "drop" ? {} : ruling;
    } catch (error) {
      logFault(parts.log, error, `running the plugin ${plugin}`);
      return { reply: texts.failure.internal };
    }
  }
  return undefined;
}

export async function runOwnCommand(command: Command, request: CommandRequest): Promise<Outcome> {
  const { parts, account, message, person, sender, conversation, texts } = request;
  if (command.ownerOnly && sender.role !== "owner") return { reply: texts.directive.notAllowed };
  if (await wasSeen(parts.store, account, message)) return REPEAT;
  const screened = await screenMessage(request);
  if (screened) return screened;

  const context = { person, sender, conversation, messageId: message.id, text: request.text.trim() };
  const result = await resultOf(command, context).catch((error): z.output<typeof commandResult> => {
    logFault(parts.log, error, `running the command /${command.name}`);
    return { reply: texts.failure.internal };
  });
  const { reply, buttons, prompt } = result;
  if (prompt === undefined) return { reply, buttons };

  const turn = interpretText({ ...request, message: { ...message, verbatim: true } }, prompt);
  return { ...turn, buttons, reply: [reply, turn.reply].filter(Boolean).join("\n") };
}

async function resultOf(command: Command, context: Omit<CommandContext, "signal">) {
  const result = await runOwnCode((signal) => command.run({ ...context, signal }));
  const { data, error } = commandResult.safeParse(typeof result === "string" ? { reply: result } : (result ?? {}));
  if (data) return data;
  throw new Error(`Return a string, { reply, buttons, prompt } or nothing. ${z.prettifyError(error)}`);
}
