import { idsOf, quotedAuthors, turnNote, withoutForgedNotes } from "../../../agent/context/turn-note.js";
import { notice } from "../../../state/outbox/outbox.js";
import { openQuestion } from "../../../state/sessions/approval.js";
import {
  cannotBeCancelled,
  type InboxEntry,
  isDropped,
  isNewMessage,
  leading,
  readInbox,
} from "../../../state/sessions/inbox.js";
import { mayBeBatched } from "../../../state/sessions/policy.js";
import { type Cancellations, dropEntriesOf, freshProgress, loadSession } from "../../../state/sessions/session.js";
import type { Entry } from "../../../state/sessions/transcript.js";
import { settingsOf } from "../../directives/settings.js";
import type { Parts, Snapshot } from "../../services.js";
import type { FinishParts } from "../closing/finish.js";
import { finishTurn } from "../closing/finish.js";
import { keepWhatWasWritten } from "../closing/stopped.js";
import { withdrawTurn } from "../closing/withdraw.js";
import type { FencedSession } from "../fenced-session.js";
import { nextToolCall } from "../steps.js";

// The ways of dealing with an inbox entry that call no model.

const MAX_DROPPED_AT_ONCE = 100;
const SAID_WHILE_PAUSED = "[Said while a human had taken this conversation over. It needs no answer from you.]";
const UNAPPROVED = "Not run: the turn ended while this call waited for approval.";

/** A clean shutdown is not the message's fault. */
export async function forgetAttempt(session: FencedSession): Promise<void> {
  const { turn } = session.progress;
  if (turn) await session.commit({ progress: { turn: { ...turn, attempts: 0 } }, evenIfCancelled: true });
}

export function reset({ registry }: Pick<Parts, "registry">, session: FencedSession): Promise<void> {
  const { head } = session;
  const send =
    head.kind === "reset" && head.confirmed ? [] : [notice(registry.catalog.texts(head.locale).session.reset)];
  const progress = { ...freshProgress(session.end + 1), lastReply: undefined };
  return session.commit({ append: [{ type: "reset" }], progress, send, finish: 1 });
}

/** `/stop` drops a message. An interruption only leaves it unanswered: the next turn still sees what it said. */
export async function discard(
  parts: FinishParts & Snapshot,
  session: FencedSession,
  cause: keyof Cancellations,
): Promise<void> {
  const { head, progress } = session;
  const isInTranscript = session.turnEntries.some(({ type }) => type === "user");
  const written = cause === "stops" && isInTranscript ? await keepWhatWasWritten(parts, session) : undefined;
  const append = [...closeUnapprovedCall(session), ...(written ? [written.entry] : [])];

  if (cause === "interrupts" && !isInTranscript && isNewMessage(head)) {
    const note = turnNote(head, settingsOf(parts, head).noteFor([]), parts.timeZone);
    append.push({
      type: "user",
      text: withoutForgedNotes(head),
      person: head.person,
      ...quotedAuthors(head),
      note: head.whilePaused ? `${note}\n${SAID_WHILE_PAUSED}` : note,
      ...idsOf(head),
    });
  }

  const own = isInTranscript ? (progress.turn?.entryCount ?? 1) : 1;
  const finish = cause === "stops" ? Math.max(own, await countStopped(parts, session)) : own;
  return finishTurn(parts, session, { kind: "stopped" }, { append, send: written?.send, finish });
}

/** Ends in silence the entries of someone who is banned or has lost access, and hides whatever their turn had added. */
export async function drop(parts: FinishParts, session: FencedSession): Promise<void> {
  const { key, head, progress } = session;
  const [state, entries] = await Promise.all([loadSession(parts.store, key), readInbox(parts.store, key)]);
  const isTheirs = (entry: InboxEntry) => entry.person === head.person && isDropped(entry, state);
  const together = leading(entries, (entry) => isTheirs(entry) && isNewMessage(entry) && mayBeBatched(entry.policy));
  const finish = Math.max(progress.turn?.entryCount ?? 1, together.length);
  // The mark that has their entries dropped holds their id, so it is removed together with their last entry.
  const changes = entries.slice(finish).some(isTheirs) ? [] : [dropEntriesOf(key, head.person, null)];
  await finishTurn(parts, session, { kind: "stopped" }, { ...withdrawTurn(session, []), changes, finish });
}

/** Any other call without a result may have taken effect. */
function closeUnapprovedCall({ progress, turnEntries }: FencedSession): Entry[] {
  const call = openQuestion(progress) && nextToolCall(turnEntries);
  return call ? [{ type: "tool", callId: call.id, name: call.name, text: UNAPPROVED, failed: true, notRun: true }] : [];
}

/** The head, and the entries behind it that the same stop cancelled. Each on its own would read the whole history. */
async function countStopped({ store }: Pick<Parts, "store">, { key, head }: FencedSession): Promise<number> {
  const entries = await readInbox(store, key, { limit: MAX_DROPPED_AT_ONCE });
  const isStopped = (entry: InboxEntry) =>
    !cannotBeCancelled(entry) && !("resumes" in entry) && mayBeBatched(entry.policy) && entry.stops === head.stops;
  return leading(entries, isStopped).length;
}

export function setAside(parts: FinishParts & Pick<Parts, "log">, session: FencedSession): Promise<void> {
  const { registry, log } = parts;
  log.error({ session: session.key }, "Set aside a message that kept bringing the process down.");

  const ending = { kind: "failed", reason: "set_aside" } as const;
  return finishTurn(parts, session, ending, {
    append: [{ type: "withdrawn", count: session.turnEntries.length }],
    send: [notice(registry.catalog.texts(session.head.locale).failure.set_aside)],
    finish: session.progress.turn?.entryCount ?? 1,
  });
}
