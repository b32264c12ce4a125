import type { MessageKind } from "../../core/channel/messages.js";
import type { Reply } from "../../state/outbox/outbox.js";

const ASIDES: readonly MessageKind[] = ["thinking", "tool", "trace"];

/** Whether it may go on public record. How the bot works and what it can still spend are the operator's business. */
export function suitsPublic({ kind, isAboutBudget }: Reply): boolean {
  return !ASIDES.includes(kind) && !isAboutBudget;
}
