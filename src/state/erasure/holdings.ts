import type { Store } from "../../storage/backend.js";
import { sessionsThatHeard } from "../chatter/authors.js";
import { chatterOf } from "../chatter/chatter.js";
import { ratingsBy } from "../feedback/ratings.js";
import { filesOf } from "../files/quota.js";
import { loadPairing } from "../pairing/pairing.js";
import { chatsOf, hasSession, namesOfPerson } from "../people/people.js";
import { valuesOfPerson } from "../plugins/storage.js";
import { jobIdsOf, loadSchedules } from "../schedules/schedules.js";
import { personOfSession } from "../sessions/session-key.js";
import { readLinesOf } from "../usage/ledger.js";

export type Holdings = Awaited<ReturnType<typeof readHoldings>>;

/** All that the indexes tell of a person. It reads no transcript. */
export async function readHoldings(store: Store, person: string) {
  const [{ name }, pairing, chats, heardIn, chatter, files, jobs, spend, values, ratings] = await Promise.all([
    namesOfPerson(store, person),
    loadPairing(store, person),
    chatsOf(store, person),
    sessionsThatHeard(store, person),
    chatterOf(store, person),
    filesOf(store, person),
    jobIdsOf(store, person).then((ids) => loadSchedules(store, ids)),
    readLinesOf(store, person),
    valuesOfPerson(store, person),
    ratingsBy(store, person),
  ]);
  const sessions = [...new Set([...chats.filter(hasSession).map(({ session }) => session), ...heardIn])];
  return {
    person,
    name: name ?? pairing.name ?? chatter.at(-1)?.name,
    pairing,
    ownSessions: sessions.filter((session) => personOfSession(session) === person),
    sharedSessions: sessions.filter((session) => personOfSession(session) !== person),
    chatter,
    files,
    jobs,
    spend,
    values,
    ratings,
  };
}

export function isEmpty(holdings: Holdings) {
  const { name, pairing, ownSessions, sharedSessions, chatter, files, jobs, spend, values, ratings } = holdings;
  const lists = [pairing.accounts, ownSessions, sharedSessions, chatter, files, jobs, spend, values, ratings];
  return name === undefined && lists.every(({ length }) => length === 0);
}
