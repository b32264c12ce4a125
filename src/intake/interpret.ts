import { help } from "../commands/about.js";
import { mayUse, type Outcome, type Request } from "../commands/command.js";
import { parseCommand } from "../commands/parse.js";
import { interpretText } from "../directives/interpret.js";
import { MAX_MESSAGE_CHARS } from "./limits.js";

/**
 * Decides what an admitted message leads to. It reads the store, and changes nothing.
 * Resolves with `undefined` for a button press or slash command that its sender may not use.
 */
export async function interpret(request: Request): Promise<Outcome | undefined> {
  const { message, addressing, parts, rights, texts } = request;
  if (message.text.length > MAX_MESSAGE_CHARS) return { reply: texts.session.tooLong(MAX_MESSAGE_CHARS) };

  const found =
    message.forwarded || message.verbatim ? undefined : parseCommand(message.text, parts.registry.commands, addressing);

  if (found && mayUse(found.command, request)) return found.command.run(request, found.argument);
  if (!message.native) return interpretText(request, message.text);
  if (!rights.isAuthorized) return undefined;

  // Such as "/stop now": it was meant for the bot, and is no prompt.
  const outcome = interpretText(request, message.text);
  return outcome.work?.length ? help.run(request, "") : outcome;
}
