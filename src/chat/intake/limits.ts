import { isFlooding, markFlooding } from "../../state/intake/marks.js";
import { cancellationOf, hasMessage, readInbox, type Work } from "../../state/sessions/inbox.js";
import type { Change } from "../../storage/backend.js";
import type { AdmittedMessage, Outcome } from "../commands/command.js";

/** For one sender in one session. It leaves room for all that a person may have sent while the bot was down. */
export const MAX_WAITING = 1000;

/** Counted apart, so that a sender with too many messages waiting still has the commands. */
export const MAX_WAITING_BY_KIND: Record<Work["kind"], number> = {
  message: MAX_WAITING,
  // As many as there are messages, since a person may send /new before each one.
  reset: MAX_WAITING,
  hide: MAX_WAITING,
  edit: 100,
  post: MAX_WAITING,
  compact: 10,
  undo: 10,
  speak: MAX_WAITING,
};

/**
 * Takes out of an outcome the work of which its sender has too much waiting.
 * `waiting` is the length of the inbox, which is read in full only when it is long enough to matter.
 */
export async function withinBacklog(
  request: AdmittedMessage,
  outcome: Outcome,
  waiting: number,
): Promise<{ allowed: Outcome; marks: Change[] }> {
  const { parts, session, person, texts } = request;
  const commands = outcome.work?.filter(({ kind }) => kind !== "message") ?? [];
  for (const { kind } of commands) {
    // The text after a refused /new goes too: it was not meant for the old conversation.
    const isRefused = await isAtLimit(request, kind, waiting);
    if (isRefused) return { allowed: { reply: texts.session.tooManyCommands }, marks: [] };
  }

  const unchanged = { allowed: outcome, marks: [] };
  if (waiting < MAX_WAITING || !hasMessage(outcome.work)) return unchanged;

  const reply = commands.length > 0 ? outcome.reply : undefined;
  // A sender who is already marked as flooding is refused without counting their waiting messages again.
  if (await isFlooding(parts.store, session, person)) return { allowed: { work: commands, reply }, marks: [] };

  if (!(await isAtLimit(request, "message", waiting))) return unchanged;
  return {
    allowed: { work: commands, reply: [reply, texts.session.tooManyWaiting].filter(Boolean).join("\n") },
    marks: [markFlooding(session, person)],
  };
}

/** An interrupted message counts, as it is still to be put in the history. */
async function isAtLimit(
  { parts, session, person }: AdmittedMessage,
  kind: Work["kind"],
  waiting: number,
): Promise<boolean> {
  const limit = MAX_WAITING_BY_KIND[kind];
  if (waiting < limit) return false;

  const entries = await readInbox(parts.store, session.key);
  const own = entries.filter((entry) => entry.kind === kind && entry.person === person);
  return own.filter((entry) => cancellationOf(entry, session) !== "stops").length >= limit;
}
