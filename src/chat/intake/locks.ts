import type { Texts } from "../../base/texts/catalog.js";
import type { Directive } from "../../core/directive.js";
import type { OverrideEdits } from "../../state/sessions/session.js";
import { textsFor } from "../directives/apply.js";

/** Why the edits may not be stored, if they touch a locked directive. It can still hold for one turn. */
export function refuseLocked(edits: OverrideEdits, locked: readonly Directive[], texts: Texts): string | undefined {
  const touched = locked.find(({ name }) => name in edits);
  return touched && texts.directive.needsAdmin(textsFor(touched, texts).noun);
}
