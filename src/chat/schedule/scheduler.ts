import { setImmediate as letOthersRun } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { logFault } from "../../base/logging/logger.js";
import { pause, SECOND_MS } from "../../base/time.js";
import { nextDueMs } from "../../base/timing.js";
import { clearMemory } from "../../state/schedules/runs.js";
import {
  allScheduleIds,
  heartbeatId,
  heartbeatIds,
  loadSchedule,
  loadSchedules,
  noteChange,
  putSchedule,
  readChanges,
  removeSchedule,
  type Schedule,
  scheduleIs,
} from "../../state/schedules/schedules.js";
import type { Worker } from "../../storage/backend.js";
import { type Parts, partsOf, type Services } from "../services.js";
import { replanIfAhead, watchClocks } from "./clock-changes.js";
import { timingOf } from "./heartbeat.js";
import { tick } from "./tick.js";

const LOOK_FOR_CHANGES_MS = SECOND_MS;
// Small enough that a reply waits for one batch at most, however many schedules there are.
const BATCH = 50;

type AlarmServices = Pick<Services, "store" | "queue">;

/** Runs heartbeats and jobs. Call it in every process that runs turns, unless it serves only its own accounts. */
export function startScheduling(services: Services): Worker {
  const { queue, log } = services;
  const stopping = new AbortController();
  const { signal } = stopping;
  const report = (doing: string) => (error: unknown) => {
    if (!signal.aborted) logFault(log, error, doing);
  };

  async function ring(id: string): Promise<void> {
    const againAtMs = await tick(partsOf(services), id);
    await (againAtMs === undefined ? arm(services, id) : queue.alarms.set(id, againAtMs));
  }

  // The alarms stay silent until the heartbeats are as configured, so that an old schedule cannot get a last run.
  let worker: Worker | undefined;
  const wasClockSet = watchClocks(services.store);
  let storedFor: Parts["agents"] | undefined;
  async function catchUp(): Promise<void> {
    const parts = partsOf(services);
    if (parts.agents !== storedFor) await storeHeartbeats(parts);
    storedFor = parts.agents;

    if (!worker) {
      await reconcile(services, signal);
      if (!signal.aborted) worker = queue.alarms.work((id) => ring(id).catch(report("running a schedule")));
    } else if (wasClockSet()) await reconcile(services, signal);
    await followChanges(services, signal);
  }

  async function keepUp(): Promise<void> {
    while (!signal.aborted) {
      await catchUp().catch(report("setting up schedules"));
      await pause(LOOK_FOR_CHANGES_MS, signal);
    }
  }

  const ended = keepUp();
  return {
    async close() {
      stopping.abort();
      await Promise.all([ended, worker?.close()]);
    },
  };
}

/** One whose timing is unchanged keeps its due time, so a restart or a reload does not start its interval over. */
async function storeHeartbeats({
  store,
  agents,
  timeZone,
}: Pick<Parts, "store" | "agents" | "timeZone">): Promise<void> {
  const stored = new Map((await loadSchedules(store, await heartbeatIds(store))).map((old) => [old.id, old]));

  for (const { id: agentId, heartbeat } of agents.byId.values()) {
    if (!heartbeat) continue;
    const id = heartbeatId(agentId);
    const old = stored.get(id);
    stored.delete(id);

    const timing = timingOf(heartbeat, timeZone);
    const plannedAtMs = store.now();
    const dueAtMs = nextDueMs(timing, plannedAtMs);
    if (dueAtMs === undefined || isDeepStrictEqual(timing, old?.timing)) continue;
    const askedAtMs = old?.askedAtMs;
    // A pause after failures was measured in the old intervals.
    const changes = [
      ...putSchedule({ id, task: { kind: "heartbeat", agentId }, timing, dueAtMs, plannedAtMs, askedAtMs }),
      clearMemory(id),
      noteChange(id),
    ];
    // Of several processes that start together, the first sets the phase.
    await store.commit({ guards: old ? [] : [scheduleIs(id, undefined)], changes });
  }
  for (const obsolete of stored.values()) await removeSchedule(store, obsolete);
}

/** The store is the truth. Alarms may be missing or stale, as after a restore, a migration or a change of the clock. */
async function reconcile(services: AlarmServices, signal: AbortSignal): Promise<void> {
  const { store, queue } = services;
  const alarms = await queue.alarms.list();
  const ids = [...new Set([...(await allScheduleIds(store)), ...alarms.keys()])];

  for (let from = 0; from < ids.length && !signal.aborted; from += BATCH) {
    await Promise.all(ids.slice(from, from + BATCH).map((id) => arm(services, id, alarms.get(id))));
    await letOthersRun();
  }
}

async function followChanges(services: AlarmServices, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const { ids, settle } = await readChanges(services.store, BATCH);
    if (ids.length === 0) return;
    await Promise.all(ids.map((id) => arm(services, id)));
    await services.store.commit({ changes: settle });
  }
}

/** Makes an alarm agree with the store. It looks again after each change, as another process may be doing the same. */
async function arm({ store, queue }: AlarmServices, id: string, knownToBeAtMs?: number): Promise<void> {
  const ringTime = (schedule?: Schedule) => schedule?.askedAtMs ?? schedule?.dueAtMs ?? "never";

  for (let current: number | "never" | undefined = knownToBeAtMs; ; ) {
    const stored = await loadSchedule(store, id);
    const wanted = ringTime(stored && (await replanIfAhead(store, stored)));
    if (wanted === current) return;
    await (wanted === "never" ? queue.alarms.clear(id) : queue.alarms.set(id, wanted));
    current = wanted;
  }
}
