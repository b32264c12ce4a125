import { mayUse, type Outcome, type Request } from "../commands/command.js";
import { parseCommand } from "../commands/parse.js";
import { interpretText } from "../directives/interpret.js";

/** Decides what an admitted message leads to. It reads the store, and changes nothing. */
export async function interpret(request: Request): Promise<Outcome> {
  const { message, parts, texts } = request;
  const found = message.forwarded ? undefined : parseCommand(message.text, parts.registry.commands, message.botName);
  if (found && mayUse(found.command, request)) return found.command.run(request, found.argument);

  const outcome = interpretText(request, message.text);
  if (!message.hasAttachment) return outcome;
  return { ...outcome, reply: [texts.turn.noAttachments, outcome.reply].filter(Boolean).join("\n") };
}
