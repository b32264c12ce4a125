import type { Button } from "../channel/messages.js";
import type { Outcome, Request } from "../commands/command.js";
import type { Work } from "../sessions/inbox.js";
import { applyDirectives } from "./apply.js";
import { DEFAULT_WORD, parseDirectives, type Use } from "./parse.js";
import { isBlank } from "./scan.js";
import { displayOptions, type Settings } from "./settings.js";

const MAX_BUTTONS = 24;

/** What text that is not a command leads to: stored settings, a refusal, or a turn with settings of its own. */
export function interpretText({ message, addressing, parts, rights, settings, texts }: Request, text: string): Outcome {
  const { forwarded, quote, attachments = [], bundleId } = message;
  const turnFor = (text: string): Work[] =>
    isBlank(text) && attachments.length === 0
      ? []
      : [{ kind: "message", text, forwarded, quote, attachments, bundleId }];
  if (!rights.isAuthorized || forwarded || message.verbatim) return { work: turnFor(text) };

  const find = (name: string) => parts.registry.findDirective(name);
  const parsed = parseDirectives(text, { ...addressing, find, scope: settings.scope });
  const applied = applyDirectives(parsed.uses, settings, texts);

  if (applied.refusal !== undefined) return { reply: applied.refusal };
  if (parsed.kind === "inline") return { work: turnFor(parsed.text), inlineEdits: applied.edits };
  // An attachment is something to answer, so directives that make up its caption hold for that turn.
  if (attachments.length > 0) return { work: turnFor(""), inlineEdits: applied.edits };
  return { reply: applied.confirmation, edits: applied.edits, buttons: choiceButtons(parsed.uses, settings) };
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
