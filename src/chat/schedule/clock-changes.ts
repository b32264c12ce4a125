import { HOUR_MS, SECOND_MS } from "../../base/time.js";
import { nextDueMs } from "../../base/timing.js";
import { clearMemory } from "../../state/schedules/runs.js";
import { loadSchedule, putSchedule, type Schedule, scheduleIs } from "../../state/schedules/schedules.js";
import type { Store } from "../../storage/backend.js";

// Less than this is drift, or the difference between two processes' readings.
const JUMP_MS = 2 * SECOND_MS;
// A clock that goes back by less does not make cron text run twice for the same time of day.
const CORRECTION_MS = 3 * HOUR_MS;

/** Returns a function that says whether the store's clock or this machine's has been set since it was last asked. */
export function watchClocks(store: Pick<Store, "now">): () => boolean {
  const read = () => ({ store: store.now() - performance.now(), wall: Date.now() - performance.now() });
  let known = read();
  return () => {
    const offsets = read();
    const wasSet = Math.max(Math.abs(offsets.store - known.store), Math.abs(offsets.wall - known.wall)) > JUMP_MS;
    if (wasSet) known = offsets;
    return wasSet;
  };
}

/**
 * If the clock has been set back past the moment at which a schedule was planned, plans it again from now, so that it
 * waits no longer than its timing says. Resolves with the schedule as it now is.
 */
export async function replanIfAhead(store: Store, schedule: Schedule): Promise<Schedule | undefined> {
  const nowMs = store.now();
  const { id, timing, plannedAtMs = nowMs, askedAtMs } = schedule;
  const isAhead = timing.kind !== "once" && plannedAtMs - nowMs > (timing.kind === "cron" ? CORRECTION_MS : JUMP_MS);
  const isAskedAhead = askedAtMs !== undefined && askedAtMs - nowMs > JUMP_MS;
  if (!isAhead && !isAskedAhead) return schedule;

  const replanned: Schedule = {
    ...schedule,
    ...(isAhead && { dueAtMs: nextDueMs(timing, nowMs) ?? schedule.dueAtMs, plannedAtMs: nowMs }),
    ...(isAskedAhead && { askedAtMs: nowMs }),
  };
  // A pause after failures was measured on the old clock too.
  await store.commit({ guards: [scheduleIs(id, schedule)], changes: [...putSchedule(replanned), clearMemory(id)] });
  return loadSchedule(store, id);
}
