import { lastExchange } from "../../../agent/context/exchange.js";
import { turnNote } from "../../../agent/context/turn-note.js";
import { notice } from "../../../state/outbox/outbox.js";
import type { MessageEntry } from "../../../state/sessions/inbox.js";
import type { UserEntry } from "../../../state/sessions/transcript.js";
import { finishTurn } from "../closing/finish.js";
import { hideEntries } from "../hide.js";
import type { Turn } from "../turn.js";
import { refuseIfSpent } from "./early-refusal.js";
import { settingsRecord } from "./user-entries.js";

/**
 * Opens the turn of a `/retry`: hides the person's last exchange, and adds its messages again as they were stored, so
 * no file is fetched or transcribed twice. If that exchange has gone meanwhile, it ends the turn and resolves with `false`.
 */
export async function openRetry(turn: Turn, request: MessageEntry): Promise<boolean> {
  const { parts, session, texts } = turn;
  await refuseIfSpent(turn, [request]);

  const exchange = await lastExchange(parts.store, session, request.person);
  if (!exchange || exchange.start !== request.retries) {
    const send = [notice(texts.session.nothingToRetry)];
    await finishTurn(parts, session, { kind: "failed", reason: "empty" }, { send, finish: 1 });
    return false;
  }

  const again = exchange.entries.flatMap((entry) => (entry.type === "user" ? renewed(turn, request, entry) : []));
  const { append = [], progress } = await hideEntries(parts.store, session, exchange.positions);
  await session.commit({ append: [...append, ...again], progress: { ...progress, turn: turn.checkpoint } });
  return true;
}

/** The note's first line and the directives' instructions are those of the retry. The rest came with the message. */
function renewed(turn: Turn, request: MessageEntry, entry: UserEntry): UserEntry {
  const { parts, settings } = turn;
  const { instructions = [], inlineEdits: _, ...kept } = entry;
  const rest = instructions.reduce((note, line) => note.replace(`\n${line}`, ""), entry.note).replace(/^[^\n]*/, "");
  const now = settings.noteFor(parts.registry.directives);
  // The rest of a text that the platform has cut has no note.
  const note = entry.note && turnNote(request, now, parts.timeZone) + rest;
  return { ...kept, ...settingsRecord(request, now), note };
}
