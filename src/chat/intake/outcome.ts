import { logFault } from "../../base/logging/logger.js";
import { MAX_MESSAGE_CHARS } from "../../core/channel/limits.js";
import type { Directive } from "../../core/directive.js";
import { callsModel } from "../../state/sessions/inbox.js";
import { contextOf } from "../access/message-context.js";
import { helpText } from "../commands/about.js";
import { BUILTIN_COMMANDS } from "../commands/builtin.js";
import { type AdmittedMessage, mayUse, type Outcome } from "../commands/command.js";
import { orRetry } from "../commands/corrections.js";
import { interpretText } from "../commands/interpret.js";
import { parseCommand } from "../commands/parse.js";
import { refuseLocked } from "./locks.js";
import { runOwnCommand, screenMessage } from "./own-code.js";
import { restrain } from "./restraint.js";

/**
 * Decides what an admitted message leads to. It stores nothing, though a program's own commands and hooks may.
 * Resolves with `undefined` for a button press or slash command that its sender may not use.
 */
export async function decideOutcome(
  request: AdmittedMessage,
  { locked, late }: { locked: readonly Directive[]; late: boolean },
): Promise<Outcome | undefined> {
  const { parts, texts } = request;
  // A message that fails here would fail at each redelivery too, and hold up everything behind it.
  const wanted = await interpret(request).catch((error): Outcome => {
    logFault(parts.log, error, "answering a command");
    return { reply: texts.failure.internal };
  });
  if (!wanted) return undefined;

  const refusal = refuseLocked(wanted.edits ?? {}, locked, texts);
  if (refusal) return { reply: refusal };
  return restrain(request, late ? withoutEffects(wanted) : wanted);
}

async function interpret(admitted: AdmittedMessage): Promise<Outcome | undefined> {
  const { parts, account, message, addressing, person, rights, texts } = admitted;
  if (message.text.length > MAX_MESSAGE_CHARS) return { reply: texts.session.tooLong(MAX_MESSAGE_CHARS) };
  // A command or a directive may show the model's window, or check a level against its own.
  if (rights.isAuthorized && /(^|\s)\//.test(message.text)) {
    await admitted.settings.scope.model.askServer?.((text) => admitted.parts.log.warn(text));
  }

  const { commands, ownCommands } = parts.registry;
  const found = message.forwarded || message.verbatim ? undefined : parseCommand(message.text, commands, addressing);
  const name = found && mayUse(found.command, admitted) ? found.command.name : undefined;
  const replyTo = { account, conversation: message.conversation };
  const context = contextOf({ ...rights, person, replyTo, senderName: message.sender.name });
  const request = { ...admitted, ...context, text: found?.argument ?? "" };

  const own = ownCommands.find((command) => command.name === name);
  if (own) return runOwnCommand(own, request);

  const builtIn = BUILTIN_COMMANDS.find((command) => command.name === name);
  const result = builtIn ? await builtIn.run(request) : await orRetry(request, interpretOther(request));
  const outcome = typeof result === "string" ? { reply: result } : result;
  // No hook stands between a person and what costs nothing, such as /stop.
  return (callsModel(outcome?.work) ? await screenMessage(request) : undefined) ?? outcome;
}

/** For a message that is no command, or none that its sender may use. */
function interpretOther(request: AdmittedMessage): Outcome | undefined {
  const { message, rights } = request;
  if (!message.native) return interpretText(request, message.text);
  if (!rights.isAuthorized) return undefined;

  // Such as "/stop now": it was meant for the bot, and is no prompt.
  const outcome = interpretText(request, message.text);
  return outcome.work?.length ? { reply: helpText(request) } : outcome;
}

/** Out of order, a command or a stored directive would act on what its sender did afterwards. */
function withoutEffects(outcome: Outcome): Outcome {
  const { work = [], edits = {}, inlineEdits, stop, answer, changes } = outcome;
  const said = work.filter((item) => item.kind === "message" && item.retries === undefined);
  const hasEffects =
    stop ||
    answer ||
    changes ||
    said.length < work.length ||
    Object.keys(edits).length > 0 ||
    "timeZone" in outcome ||
    outcome.erasesSender;
  return hasEffects ? { work: said, inlineEdits } : outcome;
}
