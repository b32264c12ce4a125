import { pause } from "../base/time.js";
import type { Parts } from "../chat/services.js";
import { waitingConversations } from "../state/outbox/outbox.js";
import { isErasureDue } from "../state/people/erasures.js";
import { allScheduleIds, heartbeatId, loadSchedules } from "../state/schedules/schedules.js";
import { hasWork, pendingSessions } from "../state/sessions/inbox.js";

const POLL_MS = 2;

/** Waits for a condition, and throws `complaint()` if it has not come about in time. */
export async function until(isMet: () => unknown, limitMs: number, complaint: () => string): Promise<void> {
  // Not by `Date`, which a test may move.
  const endMs = performance.now() + limitMs;
  while (!(await isMet())) {
    if (performance.now() > endMs) throw new Error(complaint());
    await pause(POLL_MS);
  }
}

const schedulesOf = async ({ store }: Pick<Parts, "store">) => loadSchedules(store, await allScheduleIds(store));

/** When the next heartbeat or job is due. Infinite if there is none. */
export async function nextDueAtMs(parts: Pick<Parts, "store">): Promise<number> {
  return Math.min(...(await schedulesOf(parts)).map(({ dueAtMs }) => dueAtMs));
}

/** Whether the bot has nothing left to do now. It rings the alarms that are due, whose timers missed the clock's jump. */
export async function isAtRest(
  parts: Pick<Parts, "store" | "queue" | "broadcast" | "agents" | "accounts">,
): Promise<boolean> {
  const { store, queue, agents, accounts } = parts;
  const schedules = await schedulesOf(parts);
  const due = schedules.filter(({ dueAtMs }) => dueAtMs <= store.now());
  for (const { id } of due) await queue.alarms.set(id, 0);

  const isStored = (agentId: string) => schedules.some(({ id }) => id === heartbeatId(agentId));
  if (due.length > 0 || [...agents.byId.values()].some(({ id, heartbeat }) => heartbeat && !isStored(id))) return false;

  if (await isErasureDue(store)) {
    parts.broadcast.publish({ type: "erasure" });
    return false;
  }

  // Inboxes first: work only ever moves from there to an outbox.
  for (const { key } of accounts) {
    for (const session of await pendingSessions(store, key)) if (await hasWork(store, session)) return false;
  }
  for (const { key } of accounts) if ((await waitingConversations(store, key)).length > 0) return false;
  return true;
}
