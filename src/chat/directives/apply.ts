import { clip } from "../../base/text.js";
import type { Texts } from "../../base/texts/catalog.js";
import { en, type SettingTexts } from "../../base/texts/en.js";
import type { CommandSpec } from "../../core/command.js";
import type { Directive } from "../../core/directive.js";
import type { OverrideEdits } from "../../state/sessions/session.js";
import type { Use } from "./parse.js";
import { displayOptions, displayValue, type Settings } from "./settings.js";

const MAX_QUOTED_LENGTH = 60;

export type Applied = { refusal: string } | { refusal?: undefined; edits: OverrideEdits; confirmation: string };

/** Checks directives against the model that they leave in effect. If any is refused, none applies. */
export function applyDirectives(uses: readonly Use[], current: Settings, texts: Texts): Applied {
  const edits: Record<string, string | null> = {};
  for (const use of uses) {
    if (use.action === "set") edits[use.directive.name] = use.value;
    if (use.action === "clear") edits[use.directive.name] = null;
  }
  const settings = current.with(edits);

  const refusals = uses.flatMap((use) => refuse(use, settings, texts) ?? []);
  if (refusals.length > 0) return { refusal: [...new Set(refusals)].join("\n") };
  return { edits, confirmation: uses.flatMap((use) => confirm(use, settings, texts)).join("\n") };
}

export function textsFor({ name, description }: Directive, texts: Texts): SettingTexts {
  const replacesBuiltIn = description !== undefined && name in en.settings;
  return (replacesBuiltIn ? undefined : texts.settings[name]) ?? { description: description ?? "", noun: name };
}

/** A language may translate a program's own command, but what the catalog says of a built-in does not fit its replacement. */
export function describeCommand({ name, description }: CommandSpec, texts: Texts): string | undefined {
  const replacesBuiltIn = description !== undefined && name in en.commands;
  return (replacesBuiltIn ? undefined : texts.commands[name]) ?? description;
}

function refuse(use: Use, { scope }: Settings, texts: Texts): string | undefined {
  const { directive } = use;
  const wording = textsFor(directive, texts);
  const options = () => texts.list(displayOptions(directive, scope));

  if (use.action === "invalid")
    return texts.directive.unrecognized(wording, clip(use.word, MAX_QUOTED_LENGTH), options());
  if (use.action !== "set" || directive.options(scope).some(({ id }) => id === use.value)) return undefined;
  return texts.directive.unsupported(wording.noun, use.value, scope.model.ref, options());
}

function confirm(use: Use, settings: Settings, texts: Texts): string[] {
  const { directive } = use;
  const { scope } = settings;
  const { noun, confirmations } = textsFor(directive, texts);

  if (use.action === "clear") return [texts.directive.reset(noun)];
  if (use.action === "set") {
    const line = confirmations?.[use.value] ?? texts.directive.set(noun, displayValue(directive, use.value, scope));
    const remark = directive.remark?.(use.value, scope, texts);
    return remark ? [line, remark] : [line];
  }
  const options = texts.list(displayOptions(directive, scope));
  return [texts.directive.current(noun, settings.shown(directive)), texts.directive.options(options)];
}
