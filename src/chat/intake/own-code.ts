import { logFault } from "../../base/logging/logger.js";
import type { Command } from "../../core/command.js";
import { askRule, runOwnCode } from "../../core/plugin/rules.js";
import { wasSeen } from "../../state/intake/marks.js";
import type { CommandRequest, Outcome } from "../commands/command.js";
import { interpretText } from "../commands/interpret.js";

// A program's own hooks and commands may act on the world, so a message that was already accepted does not reach them.
const REPEAT: Outcome = {};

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
  const result = await runOwnCode((signal) => command.run({ ...context, signal }));
  const { reply, buttons, prompt } = typeof result === "string" ? { reply: result } : (result ?? {});
  if ([reply, prompt].some((text) => text !== undefined && typeof text !== "string")) {
    throw new Error(`The command /${command.name} returned a reply or a prompt that is not a string.`);
  }
  if (prompt === undefined) return { reply, buttons };

  const turn = interpretText({ ...request, message: { ...message, verbatim: true } }, prompt);
  return { ...turn, buttons, reply: [reply, turn.reply].filter(Boolean).join("\n") };
}
