import { localDate } from "../../base/time.js";
import { nextDueMs } from "../../base/timing.js";
import { namesOfPerson } from "../../state/people/people.js";
import { loadState, recordRun, type Tick, trimBeats } from "../../state/schedules/runs.js";
import { dropSchedule, loadSchedule, putSchedule, type Schedule, scheduleIs } from "../../state/schedules/schedules.js";
import { updateDirectory } from "../../state/sessions/directory.js";
import { type Origin, readInbox } from "../../state/sessions/inbox.js";
import { loadSession } from "../../state/sessions/session.js";
import { personOfSession } from "../../state/sessions/session-key.js";
import type { Change, Store } from "../../storage/backend.js";
import { capsOn } from "../budgets/caps.js";
import { estimateCall, predictRefusal } from "../budgets/precheck.js";
import { warnOfRefusal } from "../budgets/warning.js";
import { settingsOf } from "../directives/settings.js";
import type { Parts } from "../services.js";
import { submit } from "../submit.js";
import type { PlanParts } from "./plan.js";
import { type Occasion, type Plan, planBeat, planJob } from "./plan.js";
import { putOff } from "./stranded.js";

export type TickParts = PlanParts & Pick<Parts, "queue" | "broadcast" | "log">;

/**
 * If the schedule is due, puts its run in a session's inbox or records why not, and moves it on, all in one commit.
 * That commit is guarded by the schedule as it was read, so however many processes are told, one of them does it.
 * Resolves with a time to offer it again if it is not for this process.
 */
export async function tick(parts: TickParts, id: string): Promise<number | undefined> {
  const { store } = parts;
  const schedule = await loadSchedule(store, id);
  const nowMs = store.now();
  if (!schedule || (schedule.askedAtMs === undefined && schedule.dueAtMs > nowMs)) return undefined;

  const { askedAtMs, strandedAtMs: _, ...regular } = schedule;
  const isExtra = askedAtMs !== undefined;
  const thisTick: Tick = { id, cause: schedule.task.kind, dueAtMs: askedAtMs ?? schedule.dueAtMs };

  const occasion = { tick: thisTick, isExtra, intervalMs: intervalOf(schedule, nowMs) };
  const wanted = await planRun(parts, schedule, occasion);
  if (!wanted) return putOff(parts, schedule, nowMs);
  const plan = await holdBack(parts, wanted, occasion);

  const regularMs = isExtra ? schedule.dueAtMs : nextDueMs(schedule.timing, nowMs, schedule.dueAtMs);
  const nextMs = plan.kind === "skip" ? (plan.untilMs ?? regularMs) : regularMs;
  const changes = [
    ...(nextMs === undefined
      ? dropSchedule(schedule)
      : putSchedule({ ...regular, dueAtMs: nextMs, plannedAtMs: nowMs })),
    ...(thisTick.cause === "heartbeat" ? await trimBeats(store, id) : []),
  ];
  const guards = [scheduleIs(id, schedule)];
  if (plan.kind === "run") {
    const listing = await listSession(store, plan.session);
    await submit(parts, { session: plan.session, entries: [plan.entry], guards, changes: [...changes, ...listing] });
  } else {
    const skipped = recordRun(thisTick, { atMs: nowMs, outcome: { kind: "skipped", reason: plan.reason } });
    await store.commit({ guards, changes: [...changes, ...skipped] });
  }
  return undefined;
}

/** A run lists a session that nobody has written in. It does not move one that is listed, as a message would. */
async function listSession(store: Store, key: string): Promise<Change[]> {
  const session = await loadSession(store, key);
  if (session.exists || session.listedAs) return [];
  const person = personOfSession(key);
  return updateDirectory(store, session, person ? await namesOfPerson(store, person) : {}, store.now());
}

function intervalOf({ timing }: Schedule, nowMs: number): number | undefined {
  if (timing.kind !== "cron") return timing.kind === "every" ? timing.everyMs : undefined;
  const nextMs = nextDueMs(timing, nowMs);
  const followingMs = nextMs && nextDueMs(timing, nextMs);
  return nextMs && followingMs && followingMs - nextMs;
}

/** `undefined` if it takes a process with other channels or agents than this one has. */
function planRun(parts: PlanParts, { task }: Schedule, occasion: Occasion): Promise<Plan> | undefined {
  if (task.kind === "job") {
    const account = parts.accounts.find(({ key }) => key === task.replyTo.account);
    return account && planJob(parts, task, account, occasion);
  }
  const agent = parts.agents.byId.get(task.agentId);
  return agent?.heartbeat ? planBeat(parts, agent, agent.heartbeat, occasion) : undefined;
}

async function holdBack(parts: TickParts, plan: Plan, { tick: { id, cause }, isExtra }: Occasion): Promise<Plan> {
  if (plan.kind === "skip" || isExtra) return plan;
  const { store } = parts;
  const [{ memory }, inbox] = await Promise.all([loadState(store, id), readInbox(store, plan.session)]);
  if (store.now() < (memory.pausedUntilMs ?? 0)) return { kind: "skip", reason: "backing_off" };

  // A job's first run over budget goes to its session, where it is refused with a word to whoever is waiting for it.
  const mayGoUnsaid = cause === "heartbeat" || memory.isOverBudget;
  if (mayGoUnsaid && (await isSpent(parts, plan.entry))) return { kind: "skip", reason: "budget_spent" };

  // Even a schedule that waits has one run waiting at most, so a slow model cannot make them pile up.
  const isBusy = inbox.some(
    ({ policy: { result } }) => !plan.waitsIfBusy || (result?.to === "schedule" && result.run.id === id),
  );
  return isBusy ? { kind: "skip", reason: "busy" } : plan;
}

/** Whether even a call with no prompt would be refused, which the owner is then told. The turn decides the closer cases. */
async function isSpent(parts: TickParts, origin: Origin): Promise<boolean> {
  const expected = estimateCall(settingsOf(parts, origin).scope, 0);
  const date = localDate(parts.store.now(), parts.timeZone);
  const refusal = await predictRefusal(parts, capsOn(parts.config, origin), { expected, date });
  if (refusal) await warnOfRefusal(parts, refusal, date);
  return refusal !== undefined;
}
