import type { Change, Store } from "../../storage/backend.js";
import { heardInKey } from "../chatter/keys.js";
import { dropRating, ratingsBy } from "../feedback/ratings.js";
import { floodingKey, ownerChatsKey } from "../intake/keys.js";
import { askedKey, pairedKey, pairedOwnersKey, requestKey } from "../pairing/keys.js";
import { sessionChatsKey } from "../people/keys.js";
import { changesToEraseShortLived, forgetChat, type SessionChat, unlistPerson } from "../people/people.js";
import { changesToEraseStorage } from "../plugins/storage.js";
import { scheduleStateKey } from "../schedules/keys.js";
import { dropSchedule, jobIdsOf, loadSchedules, noteChange } from "../schedules/schedules.js";
import { loadSession } from "../sessions/session.js";
import { sessionSpendKey } from "../usage/keys.js";
import { changesToEraseKey, changesToEraseKeyed } from "./keyed.js";

export async function eraseJobs(store: Store, person: string): Promise<void> {
  const jobs = await loadSchedules(store, await jobIdsOf(store, person));
  const changes = jobs.flatMap((job): Change[] => [
    ...dropSchedule(job),
    { op: "delete", record: scheduleStateKey(job) },
    noteChange(job.id),
  ]);
  if (changes.length > 0) await store.commit({ changes });
}

export function eraseSessionSpend(person: string, session: string): Change {
  return { op: "delete", record: sessionSpendKey({ session, sender: person }) };
}

/** The small records that tie a person to a session. */
export async function changesToLeave(store: Store, person: string, sessionChat: SessionChat): Promise<Change[]> {
  const { session } = sessionChat;
  const { stops } = await loadSession(store, session);
  return [
    forgetChat(person, sessionChat),
    eraseSessionSpend(person, session),
    { op: "delete", record: floodingKey({ session, person, stops: String(stops) }) },
  ];
}

/**
 * What is kept under a person's own id: their name, pairing, time zone, uploads and plugins' values. Their chats are left,
 * as each goes with its session, and a message that arrives meanwhile must stay findable.
 */
export async function changesToErasePerson(store: Store, person: string, accounts: readonly string[]) {
  const owner = { person };
  const changes: Change[] = [
    ...(await changesToEraseStorage(store, owner)),
    ...(await changesToEraseShortLived(store, person)),
    ...(await ratingsBy(store, person)).map(dropRating),
    ...(await changesToEraseKeyed(store, owner, [sessionChatsKey, heardInKey])),
    ...(await changesToEraseKey(store, owner, ownerChatsKey, ownerChatsKey())),
    ...(await unlistPerson(store, person)),
    ...[pairedKey(), pairedOwnersKey()].map((index): Change => ({ op: "unindex", index, member: person })),
  ];
  for (const account of accounts) {
    const record = askedKey({ account, person });
    const { code } = await store.get(record);
    if (code === undefined) continue;
    changes.push(
      { op: "delete", record },
      ...(await changesToEraseKey(store, owner, requestKey, requestKey({ code }))),
    );
  }
  return changes;
}
