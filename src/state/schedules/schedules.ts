import { randomBytes, randomUUID } from "node:crypto";
import type { Timing } from "../../base/timing.js";
import type { Address } from "../../core/channel/account.js";
import type { Change, Guard, Store } from "../../storage/backend.js";
import { heartbeatsKey, jobsKey, latestJobKey, scheduleChangesKey, scheduleKey, schedulesKey } from "./keys.js";

/** What someone asked to have done later, and where to report it. */
export interface Job {
  prompt: string;
  /** As `telegram:123`. Their rights are looked up afresh for each run. */
  person: string;
  senderName?: string;
  replyTo: Address;
  /** Whether that is a group that the operator gave by its id. */
  isNamedByOperator?: boolean;
  locale: string;
  /** The zone in which the person named its time. */
  timeZone: string;
}

export type Task = { kind: "heartbeat"; agentId: string } | ({ kind: "job" } & Job);

export interface Schedule {
  id: string;
  task: Task;
  timing: Timing;
  dueAtMs: number;
  /** When `dueAtMs` was worked out. It lies in the future only if the clock has been set back since. */
  plannedAtMs?: number;
  /** When an operator asked for a run besides the regular ones, if it has yet to start. */
  askedAtMs?: number;
  /** Since when it has been due with no process that has its account. */
  strandedAtMs?: number;
}

const indexesOf = ({ task }: Schedule) => [
  schedulesKey(),
  task.kind === "job" ? jobsKey({ person: task.person }) : heartbeatsKey(),
];

export const heartbeatId = (agentId: string) => `heartbeat-${agentId}`;

export async function loadSchedule(store: Store, id: string): Promise<Schedule | undefined> {
  const { schedule } = await store.get(scheduleKey({ id }));
  return schedule === undefined ? undefined : JSON.parse(schedule);
}

export async function loadSchedules(store: Store, ids: readonly string[]): Promise<Schedule[]> {
  const schedules = await Promise.all(ids.map((id) => loadSchedule(store, id)));
  return schedules.filter((schedule) => schedule !== undefined);
}

export const allScheduleIds = (store: Store) => store.members(schedulesKey());
export const heartbeatIds = (store: Store) => store.members(heartbeatsKey());
export const jobIdsOf = (store: Store, person: string) => store.members(jobsKey({ person }));

/** Holds while the schedule is as it was read, or for `undefined`, while there is none. */
export function scheduleIs(id: string, schedule: Schedule | undefined): Guard {
  return { record: scheduleKey({ id }), field: "schedule", equals: schedule ? JSON.stringify(schedule) : null };
}

export function putSchedule(schedule: Schedule): Change[] {
  const { id: member, dueAtMs: score } = schedule;
  return [
    { op: "set", record: scheduleKey({ id: member }), fields: { schedule: JSON.stringify(schedule) } },
    ...indexesOf(schedule).map((index): Change => ({ op: "index", index, member, score })),
  ];
}

export function dropSchedule(schedule: Schedule): Change[] {
  return [
    { op: "delete", record: scheduleKey({ id: schedule.id }) },
    ...indexesOf(schedule).map((index): Change => ({ op: "unindex", index, member: schedule.id })),
  ];
}

/** Each note is unique, so that settling one cannot swallow a later change to the same schedule. They have no order. */
export function noteChange(id: string): Change {
  return { op: "index", index: scheduleChangesKey(), member: `${randomUUID()} ${id}`, score: 0 };
}

export async function readChanges(store: Store, limit: number): Promise<{ ids: string[]; settle: Change[] }> {
  const notes = await store.members(scheduleChangesKey(), { limit });
  return {
    ids: [...new Set(notes.map((note) => note.slice(note.indexOf(" ") + 1)))],
    settle: notes.map((member) => ({ op: "unindex", index: scheduleChangesKey(), member })),
  };
}

/** Stores a new job and resolves with it, or with `undefined` if its person already has `maxJobs`. */
export async function storeJob(
  store: Store,
  job: Omit<Schedule, "id"> & { task: Job },
  maxJobs: number,
): Promise<Schedule | undefined> {
  const { person } = job.task;
  // The commit is guarded by the person's latest addition, so that two chats cannot both add their last allowed job.
  const record = latestJobKey({ person });
  for (;;) {
    const { id: latest = null } = await store.get(record);
    if ((await jobIdsOf(store, person)).length >= maxJobs) return undefined;

    const id = randomBytes(4).toString("hex");
    const schedule = { id, ...job };
    const isStored = await store.commit({
      guards: [{ record, field: "id", equals: latest }, scheduleIs(id, undefined)],
      changes: [{ op: "set", record, fields: { id } }, ...putSchedule(schedule), noteChange(id)],
    });
    if (isStored) return schedule;
  }
}

/** Resolves with `false` if the schedule has changed since it was read. */
export function replaceSchedule(store: Store, old: Schedule, next: Schedule): Promise<boolean> {
  return store.commit({
    guards: [scheduleIs(old.id, old)],
    changes: [...dropSchedule(old), ...putSchedule(next), noteChange(old.id)],
  });
}

export async function removeSchedule(store: Store, schedule: Schedule): Promise<void> {
  await store.commit({ changes: [...dropSchedule(schedule), noteChange(schedule.id)] });
}

/** Asks for one more run, now. Resolves with the time that will identify it, unless the schedule is gone. */
export async function askForRun(store: Store, id: string): Promise<number | undefined> {
  for (;;) {
    const schedule = await loadSchedule(store, id);
    if (!schedule) return undefined;
    const askedAtMs = store.now();
    const changes = [...putSchedule({ ...schedule, askedAtMs }), noteChange(id)];
    if (await store.commit({ guards: [scheduleIs(id, schedule)], changes })) return askedAtMs;
  }
}
