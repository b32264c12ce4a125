import type { Button } from "../../core/channel/messages.js";
import { awaitedApprovals } from "../../state/sessions/approval.js";
import { isOwnersDirectChat, type Work } from "../../state/sessions/inbox.js";
import type { OverrideEdits } from "../../state/sessions/session.js";
import { applyDirectives } from "../directives/apply.js";
import { queue } from "../directives/builtin.js";
import { DEFAULT_WORD, parseDirectives, type Use } from "../directives/parse.js";
import { isBlank } from "../directives/scan.js";
import { displayOptions, type Settings } from "../directives/settings.js";
import type { AdmittedMessage, Outcome } from "./command.js";

const MAX_BUTTONS = 24;

/** What text that is not a command leads to: stored settings, a refusal, or a turn with settings of its own. */
export function interpretText(request: AdmittedMessage, text: string): Outcome {
  const { message, addressing, parts, rights, settings, texts } = request;
  const { forwarded, forwardedFrom, attachments: own = [], bundleId } = message;
  const quote = message.quote?.text ? { ...message.quote, attachments: undefined } : undefined;
  // Asking about someone's file is done by replying to it. A bare command asks nothing.
  const lender = own.length > 0 || isBlank(text) || !message.quote?.attachments?.length ? undefined : message.quote;
  const attachments = lender?.attachments ?? own;
  const turnFor = (text: string, inlineEdits?: OverrideEdits): Outcome => {
    if (isBlank(text) && attachments.length === 0) return { work: [] };
    const work: Work[] = [
      {
        kind: "message",
        text,
        forwarded,
        forwardedFrom,
        quote,
        attachments,
        borrowsFrom: lender?.id,
        bundleId,
        inlineEdits,
      },
    ];
    return { work, inlineEdits, reply: whyItWaits(request) };
  };
  if (!rights.isAuthorized || forwarded || message.verbatim) return turnFor(text);

  const find = (name: string) => parts.registry.findDirective(name);
  const parsed = parseDirectives(text, { ...addressing, find, scope: settings.scope, isTyped: true });
  if (parsed.uses.some(({ directive }) => directive.ownerOnly) && !isOwnersDirectChat(rights, message.conversation)) {
    return { reply: texts.directive.notAllowed };
  }
  const applied = applyDirectives(parsed.uses, settings, texts);

  if (applied.refusal !== undefined) return { reply: applied.refusal };
  if (parsed.kind === "inline") return turnFor(parsed.text, applied.edits);
  // An attachment is something to answer, so directives that make up its caption hold for that turn.
  if (own.length > 0) return turnFor("", applied.edits);
  return { reply: applied.confirmation, edits: applied.edits, buttons: choiceButtons(parsed.uses, settings) };
}

/** Behind a parked turn, a message could go unanswered for long with no sign of why. An album is not told once a photo. */
function whyItWaits({ parts, message, person, session, settings, texts }: AdmittedMessage): string | undefined {
  const approval = awaitedApprovals(session, parts.store.now()).find(({ asker = person }) => asker === person);
  if (!approval || message.answerIn || message.bundleId || settings.get(queue) === "interrupt") return undefined;
  return approval.askedIn ? texts.approval.messageWaitsForOthers : texts.approval.messageWaits(approval.id);
}

function choiceButtons([use, another]: readonly Use[], settings: Settings): Button[] | undefined {
  if (use?.action !== "ask" || another) return undefined;
  const { directive } = use;
  const current = settings.shown(directive);
  return [...displayOptions(directive, settings.scope).slice(0, MAX_BUTTONS - 1), DEFAULT_WORD].map((value) => ({
    label: value === current ? `✓ ${value}` : value,
    command: `/${directive.name} ${value}`,
  }));
}
