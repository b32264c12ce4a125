import { lastExchange } from "../../agent/context/exchange.js";
import { isStoppable, readInbox } from "../../state/sessions/inbox.js";
import type { OverrideEdits } from "../../state/sessions/session.js";
import type { AdmittedMessage, Command, Outcome } from "./command.js";
import { interpretText } from "./interpret.js";
import { parseCommand } from "./parse.js";
import { mustWait } from "./queued-work.js";

// Both act only on the sender's own message, so whoever may chat may use them.

export const retry: Command = {
  name: "retry",
  takes: "text",
  openTo: "everyone",
  run(request) {
    const { reply, edits, work } = interpretText(request, request.text);
    if (work?.length) return { reply: request.texts.session.retryTakesSettings };
    const isRefused = reply !== undefined && !edits;
    return isRefused ? { reply } : retryWith(request, edits);
  },
};

/** Directives may come first too, as in `/think high /retry`, which reads as a message with only the command left in it. */
export function orRetry(
  request: AdmittedMessage,
  outcome: Outcome | undefined,
): Promise<Outcome> | Outcome | undefined {
  const [work] = outcome?.work ?? [];
  if (work?.kind !== "message" || Object.keys(outcome?.inlineEdits ?? {}).length === 0) return outcome;

  const { commands, ownCommands } = request.parts.registry;
  const found = parseCommand(work.text, commands, request.addressing);
  const isRetry = found?.command.name === retry.name && !ownCommands.some(({ name }) => name === retry.name);
  return isRetry && found.argument === "" ? retryWith(request, outcome?.inlineEdits) : outcome;
}

/** Asks for the sender's last message to be answered again. These directives win over those that were beside it then. */
async function retryWith(request: AdmittedMessage, edits: OverrideEdits | undefined): Promise<Outcome> {
  const { parts, session, person, rights, texts } = request;
  if (await isAwaitingAnswer(request)) return { reply: texts.session.retryTooSoon };

  const exchange = await lastExchange(parts.store, session, person);
  if (!exchange) return { reply: texts.session.nothingToRetry };

  const { text } = exchange.opening;
  const earlier = exchange.entries.filter((entry) => entry.type === "user").findLast((entry) => entry.inlineEdits);
  const inlineEdits = { ...(rights.isAuthorized && earlier?.inlineEdits), ...edits };
  return { work: [{ kind: "message", text, inlineEdits, retries: exchange.start }], inlineEdits };
}

async function isAwaitingAnswer({ parts, session, person }: AdmittedMessage): Promise<boolean> {
  const started = session.progress.turn?.entryCount ?? 0;
  return (await readInbox(parts.store, session.key)).some(
    (entry, i) =>
      entry.person === person &&
      entry.policy.cause === "chat" &&
      isStoppable(entry, session, { hasStarted: i < started }),
  );
}

export const undo: Command = {
  name: "undo",
  openTo: "everyone",
  run: async (request) => ({
    reply: (await mustWait(request)) ? request.texts.session.undoWaits : undefined,
    work: [{ kind: "undo" }],
  }),
};
