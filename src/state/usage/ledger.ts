import { inBatches } from "../../base/slices.js";
import { daysEnding, localDate } from "../../base/time.js";
import { type CallRecord, makeSpend, type Spend, spendOf } from "../../core/provider/usage.js";
import type { Change, Fields, Store } from "../../storage/backend.js";
import type { Origin } from "../sessions/inbox.js";
import type { Policy } from "../sessions/policy.js";
import { groupOfSession } from "../sessions/session-key.js";
import { daySpendKey, sessionSpendKey, spendLineKey, spendLinesKey, spendOfKey } from "./keys.js";

// The calls themselves are in the transcripts. The ledger is their running totals, so that no report has to scan.

const EVERYONE = "*";
/** Stands in for the sender of a heartbeat, which is nobody's spending. */
export const HEARTBEATS = "heartbeat";
/** The `group` of what was spent outside groups, and of what has expired or was entered before groups were told apart. */
export const NO_GROUP = "none";
export const UNKNOWN_GROUP = "unknown";

/** What a model call was made for. */
export type Cause = Policy["cause"] | "compaction";

/** What calls are entered under, besides their model. */
export interface Booking {
  session: string;
  sender: string;
  agent: string;
  cause: Cause;
  date: string;
}

/** The finest split that the ledger keeps. */
export interface Line {
  day: string;
  model: string;
  agent: string;
  sender: string;
  /** As `telegram:-100`. */
  group: string;
  cause: Cause;
}

/** A line, and the name that it is stored under. */
type NamedLine = Line & { name: string };

/** By the store's clock, so that a worker whose own is wrong cannot spend tomorrow's budget. */
export function today({ store, timeZone }: { store: Store; timeZone: string }): string {
  return localDate(store.now(), timeZone);
}

export function bookingFor(session: string, { person, agentId, policy }: Origin, date: string): Booking {
  return {
    session,
    sender: policy.payer === "heartbeat" ? HEARTBEATS : person,
    agent: agentId,
    cause: policy.cause,
    date,
  };
}

/** A call's own `cause` goes before the booking's. */
export function bookCalls(calls: readonly (CallRecord & { cause?: Cause })[], booking: Booking): Change[] {
  const { session, sender, agent, date } = booking;
  const group = groupOfSession(session) ?? NO_GROUP;
  const isPersonal = sender !== HEARTBEATS;
  const names = calls.map(({ model, cause = booking.cause }) => JSON.stringify([model, agent, sender, cause, group]));

  return [...new Set(names)].flatMap((name): Change[] => {
    const spend = spendOf(calls.filter((_, i) => names[i] === name));
    const amounts = Object.fromEntries(Object.entries(spend).filter(([, amount]) => amount !== 0));
    const records = [
      ...(isPersonal ? [sessionSpendKey({ session, sender }), daySpendKey({ date, sender })] : []),
      daySpendKey({ date, sender: EVERYONE }),
      spendLineKey({ date, line: name }),
    ];
    return [
      ...records.map((record): Change => ({ op: "add", record, amounts })),
      { op: "index", index: spendLinesKey({ date }), member: name, score: 0 },
      ...(isPersonal ? [indexLine(date, name)] : []),
    ];
  });
}

export function indexLine(date: string, line: string): Change {
  const [, , sender]: [string, string, string] = JSON.parse(line);
  return { op: "index", index: spendOfKey({ sender }), member: JSON.stringify([date, line]), score: 0 };
}

/** A sender's lines, the oldest first. `member` is each one's entry in the index. */
export async function linesOf(store: Store, sender: string) {
  return (await store.members(spendOfKey({ sender }))).map((member) => {
    const [date, line]: [string, string] = JSON.parse(member);
    return { date, line, member };
  });
}

export async function readLinesOf(store: Store, sender: string): Promise<(Line & { spend: Spend })[]> {
  const lines = (await linesOf(store, sender)).map(({ date, line }) => parseLine(date, line));
  return withSpend(
    store,
    lines.filter((line) => line.sender === sender),
  );
}

export interface RecentSpend {
  /** The sender's own part of it, as a group's session is shared. */
  session: Spend;
  today: Spend;
  last30Days: Spend;
}

export async function recentSpend(
  store: Store,
  { session, sender, date, ofEveryone }: Pick<Booking, "session" | "sender" | "date"> & { ofEveryone: boolean },
): Promise<RecentSpend> {
  const [ofSession, days] = await Promise.all([
    store.get(sessionSpendKey({ session, sender })),
    Promise.all(
      daysEnding(date, 30).map((day) => store.get(daySpendKey({ date: day, sender: ofEveryone ? EVERYONE : sender }))),
    ),
  ]);
  return { session: addUp([ofSession]), today: addUp(days.slice(-1)), last30Days: addUp(days) };
}

export async function spendOn(store: Store, day: string): Promise<Spend> {
  return addUp([await store.get(daySpendKey({ date: day, sender: EVERYONE }))]);
}

/** A day's lines, a batch at a time. */
export async function* linesOn(store: Store, day: string): AsyncGenerator<NamedLine[]> {
  for await (const names of inBatches(await store.members(spendLinesKey({ date: day })))) {
    yield names.map((name) => parseLine(day, name));
  }
}

/** Who has spent on these days. The `callers` are those who started runs. */
export async function spendersOn(store: Store, days: readonly string[]) {
  const [people, callers] = [new Set<string>(), new Set<string>()];
  for (const day of days) {
    for await (const lines of linesOn(store, day)) {
      for (const { sender, cause } of lines) (cause === "run" ? callers : people).add(sender);
    }
  }
  for (const other of [HEARTBEATS, ...callers]) people.delete(other);
  return { people, callers };
}

export async function withSpend(store: Store, lines: readonly NamedLine[]): Promise<(Line & { spend: Spend })[]> {
  const records = await store.getMany(lines.map(({ day, name }) => spendLineKey({ date: day, line: name })));
  return lines.map(({ day, model, agent, sender, group, cause }, i) => {
    return { day, model, agent, sender, group, cause, spend: spendIn(records[i]) };
  });
}

function parseLine(day: string, name: string): NamedLine {
  const [model, agent, booked, cause, group = UNKNOWN_GROUP]: [string, string, string, Cause, string?] =
    JSON.parse(name);
  // Version 0.2.0 entered a heartbeat under the owner.
  const sender = cause === "heartbeat" ? HEARTBEATS : booked;
  return { name, day, model, agent, sender, group, cause };
}

const spendIn = (fields: Fields = {}) => makeSpend((counter) => Number(fields[counter] ?? 0));

function addUp(records: Fields[]): Spend {
  return makeSpend((counter) => records.reduce((sum, fields) => sum + Number(fields[counter] ?? 0), 0));
}
