import { clipLine } from "../../base/text.js";
import type { Texts } from "../../base/texts/catalog.js";
import type { Reply } from "../../state/outbox/outbox.js";
import type { Origin } from "../../state/sessions/inbox.js";

const MAX_NAME_LENGTH = 64;

// Characters that do not show, pass for a space or a line break, or change how their neighbours show.
const DECEPTIVE = /(?![ \t\n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

/** Shows the real call, whole, and never its summary: people approve what they read. */
export function approvalRequest(id: string, { text, raw }: { text: string; raw: string }, texts: Texts): Reply {
  return {
    kind: "notice",
    text,
    code: raw.replace(DECEPTIVE, spellOut),
    buttonsId: id,
    buttons: [
      { label: texts.approval.approve, command: `/approve ${id}` },
      { label: texts.approval.deny, command: `/deny ${id}` },
    ],
  };
}

/** People choose their own names, so the id comes first. */
export function askerLabel({ person, senderName }: Pick<Origin, "person" | "senderName">): string {
  return senderName ? `${person} (${clipLine(senderName, MAX_NAME_LENGTH).replace(DECEPTIVE, "")})` : person;
}

function spellOut(character: string): string {
  return `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟩`;
}
