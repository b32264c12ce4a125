import type { Outcome, Request } from "../commands/command.js";
import { applyDirectives } from "./apply.js";
import { parseDirectives } from "./parse.js";
import { isBlank } from "./scan.js";

/** What text that is not a command leads to: stored settings, a refusal, or a turn with settings of its own. */
export function interpretText({ message, parts, rights, settings, texts }: Request, text: string): Outcome {
  if (isBlank(text)) return {};
  const turnFor = (text: string) => [{ kind: "message" as const, text, quote: message.quote }];
  if (!rights.isAuthorized || message.forwarded) return { work: turnFor(text) };

  const find = (name: string) => parts.registry.findDirective(name);
  const parsed = parseDirectives(text, { find, scope: settings.scope, botName: message.botName });
  const applied = applyDirectives(parsed.uses, settings, texts);

  if (applied.refusal !== undefined) return { reply: applied.refusal };
  if (parsed.kind === "alone") return { reply: applied.confirmation, edits: applied.edits };
  return { work: turnFor(parsed.text), inlineEdits: applied.edits };
}
