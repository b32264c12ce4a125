import { type Change, type Fields, keyOf, type Store } from "../backend/backend.js";
import { DAY_MS } from "../runtime/time.js";
import { type CallRecord, makeSpend, type Spend, spendOf } from "./usage.js";

const EVERYONE = "*";

/** What a model call was made for. */
export type Cause = "chat" | "heartbeat" | "job";

const sessionKey = (session: string) => keyOf("spend", "session", session);
const dayKey = (date: string, person: string) => keyOf("spend", "day", date, person);
const causeKey = (date: string, cause: Cause) => keyOf("spend", "cause", date, cause);

/** Keeps the running totals up to date in the commit that stores the calls, so that no report has to scan. */
export function chargeCalls(
  calls: readonly CallRecord[],
  { session, person, cause, date }: { session: string; person: string; cause: Cause; date: string },
): Change[] {
  if (calls.length === 0) return [];
  const amounts = Object.fromEntries(Object.entries(spendOf(calls)).filter(([, amount]) => amount !== 0));
  const records = [sessionKey(session), dayKey(date, person), dayKey(date, EVERYONE)];
  // Chat is whatever the others leave of the day, which spares a plain turn one more record.
  if (cause !== "chat") records.push(causeKey(date, cause));
  return records.map((record) => ({ op: "add", record, amounts }));
}

export interface SpendReport {
  session: Spend;
  today: Spend;
  last30Days: Spend;
}

/** Without a `person`, the days cover everyone. */
export async function reportSpend(
  store: Store,
  { session, person = EVERYONE, date }: { session: string; person?: string; date: string },
): Promise<SpendReport> {
  const daysAgo = (days: number) => new Date(Date.parse(date) - days * DAY_MS).toISOString().slice(0, 10);
  const [ofSession, days] = await Promise.all([
    store.get(sessionKey(session)),
    Promise.all(Array.from({ length: 30 }, (_, ago) => store.get(dayKey(daysAgo(ago), person)))),
  ]);
  return { session: addUp([ofSession]), today: addUp(days.slice(0, 1)), last30Days: addUp(days) };
}

export async function spendByCause(store: Store, date: string): Promise<Record<Cause, Spend>> {
  const read = async (record: string) => addUp([await store.get(record)]);
  const [all, heartbeat, job] = await Promise.all([
    read(dayKey(date, EVERYONE)),
    read(causeKey(date, "heartbeat")),
    read(causeKey(date, "job")),
  ]);
  return { chat: makeSpend((counter) => all[counter] - heartbeat[counter] - job[counter]), heartbeat, job };
}

function addUp(records: Fields[]): Spend {
  return makeSpend((counter) => records.reduce((sum, fields) => sum + Number(fields[counter] ?? 0), 0));
}
