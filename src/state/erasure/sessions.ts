import { randomUUID } from "node:crypto";
import type { Change, Fields, Guard, Store } from "../../storage/backend.js";
import { heardInKey } from "../chatter/keys.js";
import { changesToEraseSentAnswers } from "../feedback/answers.js";
import { unlistRatings } from "../feedback/ratings.js";
import type { Disk } from "../files/quota.js";
import { noteForReview } from "../people/erased.js";
import { changesToEraseShortLived } from "../people/people.js";
import { settleQuestions } from "../sessions/approval.js";
import { leaveDirectory } from "../sessions/directory.js";
import type { InboxEntry } from "../sessions/inbox.js";
import { inboxKey, pendingKey, sessionStateKey, transcriptKey } from "../sessions/keys.js";
import { allEntries, transcriptStart } from "../sessions/look-back.js";
import { fenceIs, freshProgress, loadSession, type Progress, saveProgress } from "../sessions/session.js";
import { appendToTranscript } from "../sessions/transcript.js";
import { changesToEraseKeyed } from "./keyed.js";
import { releaseOldImages } from "./old-images.js";
import { eraseSessionSpend } from "./records.js";
import { Redaction } from "./redaction.js";

// Each function here takes a session's fence in the commit that changes it. A worker that is in the middle of a turn there
// can therefore store nothing more of what it has in memory. Each reads again if a worker or a message was quicker.

/** Holds while no worker has committed to the session, and no message has been accepted into it. */
export function isAsRead(session: string, fields: Fields): Guard[] {
  const record = sessionStateKey({ session });
  return ["fence", "activeAtMs"].map((field) => ({ record, field, equals: fields[field] ?? null }));
}

async function readWaiting(store: Store, session: string) {
  const log = inboxKey({ session });
  return (await store.range(log)).map((value) => {
    const entry: InboxEntry = JSON.parse(value);
    const removal: Change[] = [
      { op: "remove", log, value },
      { op: "unindex", index: pendingKey(entry.replyTo), member: session, ifEmpty: log },
    ];
    return { entry, removal };
  });
}

/** Closes the requests for approval that `after` no longer has. A session that has any has a waiting entry too. */
function closeQuestions(
  store: Store,
  session: string,
  head: InboxEntry | undefined,
  before: Progress,
  after: Progress,
) {
  return head ? settleQuestions({ session, replyTo: head.replyTo, atMs: store.now() }, before, after).changes : [];
}

/** All that is stored under a session's key, but for its inbox. */
export async function changesToDeleteSession(store: Store, session: string): Promise<Change[]> {
  const parts = await Promise.all([
    changesToEraseKeyed(store, { session }, [inboxKey]),
    leaveDirectory(store, session),
    unlistRatings(store, session),
    changesToEraseSentAnswers(store, session),
    changesToEraseShortLived(store, session),
  ]);
  return parts.flat();
}

/**
 * Leaves a stub with a new fence, for a worker that has yet to commit, and with the cancellation counters, which a message
 * that is being accepted has already copied. `dropStub` removes it later.
 */
export async function deleteSession(disk: Disk, session: string, alongside: readonly Change[]): Promise<void> {
  const { store } = disk;
  const record = sessionStateKey({ session });
  const senders = new Set<string>();
  for await (const { position, entry } of allEntries(store, session)) {
    await releaseOldImages(disk, session, position, entry);
    if (entry.type === "user") senders.add(entry.person);
  }
  for (;;) {
    const fields = await store.get(record);
    const { stops = null, interrupts = null } = fields;
    const [{ progress }, waiting] = await Promise.all([loadSession(store, session), readWaiting(store, session)]);
    const changes: Change[] = [
      ...closeQuestions(store, session, waiting[0]?.entry, progress, freshProgress(0)),
      ...(await changesToDeleteSession(store, session)),
      ...waiting.flatMap(({ removal }) => removal),
      ...[...senders].map((sender) => eraseSessionSpend(sender, session)),
      { op: "set", record, fields: { fence: randomUUID(), stops, interrupts } },
      ...alongside,
    ];
    if (await store.commit({ guards: isAsRead(session, fields), changes })) return;
  }
}

/** Resolves with `false`, and does nothing, if the session is in use again. */
export async function dropStub(store: Store, session: string): Promise<boolean> {
  const record = sessionStateKey({ session });
  const fields = await store.get(record);
  if ("activeAtMs" in fields || "progress" in fields || (await store.length(inboxKey({ session }))) > 0) return false;
  return store.commit({ guards: isAsRead(session, fields), changes: [{ op: "delete", record }] });
}

async function planRedaction(disk: Disk, session: string, person: string) {
  const { store } = disk;
  const start = await transcriptStart(store, session);
  const redaction = new Redaction(person, start);
  const overwrites: Change[] = [];
  let end = start;
  for await (const { position, entry } of allEntries(store, session)) {
    end = position + 1;
    const replacement = redaction.take(position, entry);
    if (!replacement) continue;
    if (!("images" in replacement)) await releaseOldImages(disk, session, position, entry);
    const value = JSON.stringify({ ...replacement, atMs: entry.atMs });
    overwrites.push({ op: "overwrite", log: transcriptKey({ session }), position, value });
  }
  return { redaction, overwrites, end };
}

/** Takes a person out of a session that is not theirs. Resolves with whether it had to take the fence. */
export async function redactSession(disk: Disk, session: string, person: string, alongside: readonly Change[]) {
  const { store } = disk;
  for (;;) {
    const { fence, progress } = await loadSession(store, session);
    const { redaction, overwrites, end } = await planRedaction(disk, session, person);
    const waiting = await readWaiting(store, session);
    const own = waiting.filter(({ entry }) => entry.person === person);
    const head = waiting[0]?.entry;

    const { quotes, historyStart = progress.historyStart } = redaction;
    const next: Progress = {
      ...progress,
      historyStart,
      contextTokens: undefined,
      lastReply: undefined,
      // An installed program's own session still holds what is erased.
      program: undefined,
      // Somebody else's turn is resumed from its checkpoint, and has not crashed.
      turn: head?.person === person || !progress.turn ? undefined : { ...progress.turn, attempts: 0 },
      shelved: progress.shelved?.filter(({ asker }) => asker !== person),
    };
    const rewrite = [
      ...overwrites,
      // It hides nothing. It tells later turns that the signatures and token counts before it no longer hold.
      ...(overwrites.length > 0
        ? [appendToTranscript(session, [{ type: "hidden", at: end, positions: [] }], store.now())]
        : []),
      ...own.flatMap(({ removal }) => removal),
      ...closeQuestions(store, session, head, progress, next),
    ];
    const changes: Change[] = [
      ...(rewrite.length > 0 ? [saveProgress(session, randomUUID(), next), ...rewrite] : []),
      ...noteForReview(
        person,
        overwrites.length + quotes.length > 0 ? [{ kind: "conversation", session, quotes }] : [],
      ),
      { op: "unindex", index: heardInKey({ person }), member: session },
      ...alongside,
    ];
    if (await store.commit({ guards: [fenceIs(session, fence)], changes })) return rewrite.length > 0;
  }
}
