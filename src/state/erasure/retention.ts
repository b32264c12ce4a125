import { randomUUID } from "node:crypto";
import { DAY_MS, localDate } from "../../base/time.js";
import type { Change, Store } from "../../storage/backend.js";
import { otherAuthorsIn } from "../chatter/authors.js";
import { heardInKey } from "../chatter/keys.js";
import { dropRating, ratingsIn } from "../feedback/ratings.js";
import { type Disk, expireFiles } from "../files/quota.js";
import { readChatLog, trimChatLog } from "../outbox/chat-log.js";
import { listUndelivered, takeUndelivered } from "../outbox/undelivered.js";
import { WEB_ACCOUNT } from "../outbox/web-address.js";
import { retentionKey } from "../people/keys.js";
import { forgetChat, listPeople } from "../people/people.js";
import { isBusy } from "../sessions/inbox.js";
import { automaticSessionsKey, sessionStateKey, sessionsKey } from "../sessions/keys.js";
import { allEntries } from "../sessions/look-back.js";
import { loadSession, type Progress, saveProgress } from "../sessions/session.js";
import { readSessionKey } from "../sessions/session-key.js";
import { type Entry, trimTranscript } from "../sessions/transcript.js";
import { releaseOldImages } from "./old-images.js";
import { eraseSessionSpend } from "./records.js";
import { chatOfSession } from "./session-chats.js";
import { changesToDeleteSession, isAsRead } from "./sessions.js";
import { eraseSpend } from "./spend.js";

const PAGE_SIZE = 200;
/** About the most entries that one commit removes. It goes on to the end of a turn. */
const STEP_ENTRIES = 500;
/** Reports of the last month, and of the last 30 days, can always be broken down by person. */
const MIN_NAMED_SPEND_MS = 62 * DAY_MS;

/** Is awaited between steps. It lets other work run, and throws to end the pass. */
type Pace = () => Promise<void>;

/** Resolves with `true` for one process in each interval, which is to make that pass. */
export async function claimPass(store: Store, intervalMs: number): Promise<boolean> {
  const record = retentionKey();
  const { passedAtMs = null } = await store.get(record);
  if (Math.abs(store.now() - Number(passedAtMs)) < intervalMs) return false;
  return store.commit({
    guards: [{ record, field: "passedAtMs", equals: passedAtMs }],
    changes: [{ op: "set", record, fields: { passedAtMs: String(store.now()) } }],
  });
}

/** Takes the names off the ledger's lines from before a time. There is a line for each person and day. */
export async function expireSpend(
  { store, timeZone }: { store: Store; timeZone: string },
  beforeMs: number,
  pace: Pace,
) {
  const today = localDate(store.now(), timeZone);
  const before = localDate(Math.min(beforeMs, store.now() - MIN_NAMED_SPEND_MS), timeZone);
  for (let from = 0, count = PAGE_SIZE; count === PAGE_SIZE; from += count) {
    const people = await listPeople(store, { from, limit: PAGE_SIZE });
    count = people.length;
    for (const person of people) await pace().then(() => eraseSpend(store, person, today, before));
  }
}

/** Removes the transcript entries, web chat messages, undelivered replies and files that are from before a time. */
export async function expire(disk: Disk, beforeMs: number, pace: Pace): Promise<void> {
  const { store } = disk;
  for (const index of [sessionsKey(), automaticSessionsKey()]) {
    for (let from = 0, count = PAGE_SIZE; count === PAGE_SIZE; ) {
      const sessions = await store.members(index, { from, limit: PAGE_SIZE });
      count = sessions.length;
      for (const session of sessions) {
        if ((await expireSession(disk, session, beforeMs, pace)) === "kept") from += 1;
      }
    }
  }
  for (; ; await pace()) {
    const [oldest] = await listUndelivered(store, 1);
    if (!oldest || oldest.atMs >= beforeMs) break;
    await takeUndelivered(store, oldest, []);
  }
  await expireFiles(disk, beforeMs, pace);
}

async function expireSession(disk: Disk, session: string, beforeMs: number, pace: Pace): Promise<"kept" | "deleted"> {
  const { account, chat } = chatOfSession(session);
  if (account === WEB_ACCOUNT) while (await expireMessages(disk.store, chat, beforeMs)) await pace();
  for (;;) {
    await pace();
    const outcome = await expireEntries(disk, session, beforeMs);
    if (outcome !== "more") return outcome;
  }
}

/** Resolves with whether there may be more. */
async function expireMessages(store: Store, chat: string, beforeMs: number): Promise<boolean> {
  const messages = await readChatLog(store, chat, { from: 0, limit: PAGE_SIZE });
  const last = messages.findLast(({ atMs }) => atMs < beforeMs);
  if (last) await store.commit({ changes: [trimChatLog(chat, last.seq)] });
  return last !== undefined;
}

/** The oldest turns that began before a time. A turn goes as a whole, as no history may begin with an answer. */
async function oldTurns(store: Store, session: string, beforeMs: number) {
  const old: { position: number; entry: Entry }[] = [];
  // Most sessions have nothing that old, which their first entry shows.
  for await (const { position, entry } of allEntries(store, session, 1)) {
    const isOld = (entry.atMs ?? 0) < beforeMs;
    const mayCutHere = old.length === 0 || (entry.type === "user" && !entry.joins);
    if (mayCutHere && (!isOld || old.length >= STEP_ENTRIES)) return { old, isAll: false };
    old.push({ position, entry });
  }
  return { old, isAll: true };
}

/** It passes over a session that has a turn running or waiting. If one starts meanwhile, a guard fails. */
async function expireEntries(disk: Disk, session: string, beforeMs: number): Promise<"more" | "kept" | "deleted"> {
  const { store } = disk;
  const fields = await store.get(sessionStateKey({ session }));
  const { old, isAll } = await oldTurns(store, session, beforeMs);
  const last = old.at(-1);
  if (!last || (await isBusy(store, session))) return "kept";
  for (const { position, entry } of old) await releaseOldImages(disk, session, position, entry);

  // Every thread has a session, so their records alone would make the store grow for ever.
  const { kind, threadId } = readSessionKey(session);
  const isIdle = isAll && Number(fields.activeAtMs ?? 0) < beforeMs;
  const { progress, revisions } = await loadSession(store, session);
  // Nobody has chosen a setting here, or taken the thread over.
  const isPlain = Object.keys(revisions).length === 0 && !("pause" in fields);
  const guards = isAsRead(session, fields);
  if (isIdle && isPlain && kind === "group" && threadId !== undefined) {
    const entries = old.map(({ entry }) => entry);
    const changes = [...(await changesToDeleteSession(store, session)), ...unindexAuthors(session, entries)];
    return (await store.commit({ guards, changes })) ? "deleted" : "kept";
  }

  const end = last.position + 1;
  const next: Progress =
    end > progress.historyStart
      ? { ...progress, historyStart: end, contextTokens: undefined, program: undefined }
      : progress;
  const ratings = (await ratingsIn(store, session)).filter(({ position }) => position < end);
  const changes = [trimTranscript(session, end), saveProgress(session, randomUUID(), next), ...ratings.map(dropRating)];
  return (await store.commit({ guards, changes })) && !isAll ? "more" : "kept";
}

function unindexAuthors(session: string, entries: readonly Entry[]): Change[] {
  const senders = new Set(entries.flatMap((entry) => (entry.type === "user" ? entry.person : [])));
  const sessionChat = chatOfSession(session);
  return [
    ...[...senders].flatMap((person) => [forgetChat(person, sessionChat), eraseSessionSpend(person, session)]),
    ...otherAuthorsIn(entries).map(
      (person): Change => ({ op: "unindex", index: heardInKey({ person }), member: session }),
    ),
  ];
}
