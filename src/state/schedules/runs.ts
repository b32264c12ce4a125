import type { Texts } from "../../base/texts/catalog.js";
import type { Address } from "../../core/channel/account.js";
import type { Spend } from "../../core/provider/usage.js";
import { appendTo, type Change, readLog, type Store } from "../../storage/backend.js";
import { beatsKey, scheduleStateKey } from "./keys.js";
import type { Task } from "./schedules.js";

/** Names one run of a schedule. */
export interface Tick {
  id: string;
  cause: Task["kind"];
  dueAtMs: number;
}

/** What a schedule needs to know to judge the result of one of its runs. */
export interface ScheduledRun extends Tick {
  /** Until the next regular run, if there is one. */
  intervalMs?: number;
  /** Who hears of failures. */
  tell?: { to: Address; locale: string };
  beat?: {
    ackMaxChars: number;
    delivers: boolean;
    includeReasoning: boolean;
    dropsRepeats: boolean;
  };
}

export type SkipReason =
  "no_target" | "no_access" | "inactive_hours" | "no_checklist" | "busy" | "backing_off" | "budget_spent";

export type RunOutcome =
  | { kind: "sent" | "silent" | "repeat" | "withheld" | "stopped" }
  | { kind: "skipped"; reason: SkipReason }
  | { kind: "failed"; reason: keyof Texts["failure"] };

export interface Run {
  dueAtMs: number;
  atMs: number;
  outcome: RunOutcome;
  spend?: Spend;
}

/** What a schedule remembers from one run to the next. */
export interface RunMemory {
  /** In a row. */
  failures: number;
  pausedUntilMs?: number;
  /** Whether a budget has stopped a run since the last one that was answered. */
  isOverBudget?: boolean;
  alert?: { digest: string; atMs: number };
}

const KEPT_BEATS = 200;

export async function loadState(store: Store, id: string): Promise<{ memory: RunMemory; lastRun?: Run }> {
  const { memory, lastRun } = await store.get(scheduleStateKey({ id }));
  return { memory: memory ? JSON.parse(memory) : { failures: 0 }, lastRun: lastRun ? JSON.parse(lastRun) : undefined };
}

export function recordRun(
  { id, cause, dueAtMs }: Tick,
  result: Pick<Run, "atMs" | "outcome" | "spend">,
  memory?: RunMemory,
): Change[] {
  const run: Run = { dueAtMs, ...result };
  const fields = { lastRun: JSON.stringify(run), ...(memory && { memory: JSON.stringify(memory) }) };
  return [
    { op: "set", record: scheduleStateKey({ id }), fields, ttlMs: scheduleStateKey.lifetime.ttlMs },
    ...(cause === "heartbeat" ? [appendTo(beatsKey({ id }), [run])] : []),
  ];
}

export function clearMemory(id: string): Change {
  return { op: "set", record: scheduleStateKey({ id }), fields: { memory: null } };
}

/** Oldest first. */
export function readBeats(store: Store, id: string): Promise<Run[]> {
  return readLog(store, beatsKey({ id }));
}

export async function trimBeats(store: Store, id: string): Promise<Change[]> {
  const { length: count } = await store.range(beatsKey({ id }), { from: KEPT_BEATS });
  return count > 0 ? [{ op: "shift", log: beatsKey({ id }), count }] : [];
}

/** What the outbox knows a run by. */
export const nameOfRun = (id: string, { dueAtMs }: Pick<Run, "dueAtMs">) => `${id} ${dueAtMs}`;
