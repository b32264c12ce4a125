import type { ToolLabel } from "../../agent/tools/toolbox.js";
import type { Texts } from "../../base/texts/catalog.js";
import type { Reply } from "../../state/outbox/outbox.js";

// Characters that do not show, pass for a space or a line break, or change how their neighbours show.
const DECEPTIVE = /(?![ \t\n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

/** Shows the real call, whole, and never its summary: the owner approves what they read. */
export function approvalRequest(id: string, { title, raw }: Pick<ToolLabel, "title" | "raw">, texts: Texts): Reply {
  return {
    kind: "notice",
    text: texts.approval.request(title, id),
    code: raw.replace(DECEPTIVE, spellOut),
    buttonsId: id,
    buttons: [
      { label: texts.approval.approve, command: `/approve ${id}` },
      { label: texts.approval.deny, command: `/deny ${id}` },
    ],
  };
}

function spellOut(character: string): string {
  return `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟩`;
}
