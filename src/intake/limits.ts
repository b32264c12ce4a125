import { type Change, keyOf } from "../backend/backend.js";
import type { Outcome, Request } from "../commands/command.js";
import { MINUTE_MS } from "../runtime/time.js";
import { cancellationOf, readInbox } from "../sessions/inbox.js";

/** Five times the longest that a platform carries. */
export const MAX_MESSAGE_CHARS = 200_000;
/** For one sender in one session. It leaves room for all that a person may have sent while the bot was down. */
export const MAX_WAITING = 1000;
const TELL_AGAIN_MS = 10 * MINUTE_MS;

/**
 * Takes the message out of an outcome if its sender has too many waiting. What a command does besides is kept.
 * `waiting` is the length of the inbox, which is read in full only when it is long enough to matter.
 */
export async function withinBacklog(
  { parts: { store }, session, person, texts }: Request,
  outcome: Outcome,
  waiting: number,
): Promise<{ allowed: Outcome; marks: Change[] }> {
  const unchanged = { allowed: outcome, marks: [] };
  if (waiting < MAX_WAITING || !outcome.work?.some(({ kind }) => kind === "message")) return unchanged;

  const work = outcome.work.filter(({ kind }) => kind !== "message");
  const reply = work.length > 0 ? outcome.reply : undefined;
  // The mark also spares the rest of a flood the count. A cancellation clears the backlog, and so voids it.
  const record = keyOf("flooding", session.key, person, String(session.stops + session.interrupts));
  if ((await store.get(record)).told) return { allowed: { work, reply }, marks: [] };

  const entries = await readInbox(store, session.key);
  const own = entries.filter((entry) => entry.person === person && !cancellationOf(entry, session));
  if (own.length < MAX_WAITING) return unchanged;
  return {
    allowed: { work, reply: [reply, texts.session.tooManyWaiting].filter(Boolean).join("\n") },
    marks: [{ op: "set", record, fields: { told: "1" }, ttlMs: TELL_AGAIN_MS }],
  };
}
