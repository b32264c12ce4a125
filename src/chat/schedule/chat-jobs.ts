import { setImmediate as letOthersRun } from "node:timers/promises";
import type { Address } from "../../core/channel/account.js";
import { allScheduleIds, loadSchedules, type Schedule } from "../../state/schedules/schedules.js";
import type { Store } from "../../storage/backend.js";

// Small enough that another chat's reply waits for one batch at most.
const BATCH = 100;

/** Whether a schedule is a job that posts in this group, in any of its threads. */
export function postsIn({ task }: Schedule, { account, conversation }: Address): boolean {
  if (task.kind !== "job" || task.replyTo.account !== account) return false;
  const { id, kind } = task.replyTo.conversation;
  // Where a thread has an id like a group's, as on Discord, an operator may have aimed a job at that.
  return id === conversation.id || (kind !== "direct" && id === conversation.threadId);
}

/** Everyone's jobs in a group, the next one first. Jobs are indexed by person, so this reads them all. */
export async function jobsPostingIn(store: Store, group: Address): Promise<Schedule[]> {
  const ids = await allScheduleIds(store);
  const found: Schedule[] = [];
  for (let from = 0; from < ids.length; from += BATCH) {
    const batch = await loadSchedules(store, ids.slice(from, from + BATCH));
    found.push(...batch.filter((schedule) => postsIn(schedule, group)));
    await letOthersRun();
  }
  return found;
}
