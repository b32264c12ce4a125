import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../base/time.js";
import { dropSchedule, putSchedule, type Schedule, scheduleIs } from "../../state/schedules/schedules.js";
import type { Parts } from "../services.js";

const RETIRE_AFTER_DAYS = 7;

/**
 * Deals with a schedule that is due but needs an account or an agent that this process lacks, and resolves with when to
 * offer it again. A job is not retired at once: a token that is missing for a day must not cost everyone their reminders.
 */
export async function putOff(
  { store, log }: Pick<Parts, "store" | "log">,
  schedule: Schedule,
  nowMs: number,
): Promise<number> {
  const { id, task, strandedAtMs = nowMs } = schedule;
  const strandedMs = nowMs - strandedAtMs;
  if (task.kind !== "job") return nowMs + MINUTE_MS;

  const guards = [scheduleIs(id, schedule)];
  const { account } = task.replyTo;
  if (strandedMs >= RETIRE_AFTER_DAYS * DAY_MS) {
    const isRetired = await store.commit({ guards, changes: dropSchedule(schedule) });
    if (isRetired) log.warn(`Removed the job ${id}, as its account ${account} is gone.`);
  } else if (schedule.strandedAtMs === undefined) {
    const isNews = await store.commit({ guards, changes: putSchedule({ ...schedule, strandedAtMs }) });
    if (isNews)
      log.warn(`The job ${id} is due, but its account ${account} is not here. It waits ${RETIRE_AFTER_DAYS} days.`);
  }
  return nowMs + Math.min(Math.max(strandedMs, MINUTE_MS), HOUR_MS);
}
