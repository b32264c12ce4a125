import { pause, SECOND_MS } from "../../base/time.js";
import type { Conversation } from "../../core/channel/messages.js";
import { awaitedApprovals, isHeldUp } from "../../state/sessions/approval.js";
import { pendingSessions, readInbox } from "../../state/sessions/inbox.js";
import { loadSession } from "../../state/sessions/session.js";
import type { Store } from "../../storage/backend.js";
import type { LiveSignals } from "./live.js";

const ROUND_MS = 2 * SECOND_MS;
// Every second round. Telegram shows typing for five seconds.
const RENEW_AFTER_MS = 3 * SECOND_MS;
// Bounds the reads and calls that a backlog causes on an account that is not paced.
const BETWEEN_CHATS_MS = 20;
const NEVER = Number.NEGATIVE_INFINITY;

interface Needs {
  store: Store;
  account: string;
  live: LiveSignals;
  onFault(error: unknown): void;
}

/**
 * Shows typing to people whose message has been pending for a whole round, as a turn that waits for a slot cannot.
 * Whoever has gone longest without it is first. It works from the store, so it also covers a backlog from before a restart.
 */
export async function typeInWaitingChats({ store, account, live, onFault }: Needs, signal: AbortSignal): Promise<void> {
  let servedAtMs = new Map<string, number>();

  async function round(endMs: number): Promise<void> {
    const before = servedAtMs;
    const pending = await pendingSessions(store, account);
    servedAtMs = new Map(pending.map((session) => [session, before.get(session) ?? NEVER]));

    const latestMs = performance.now() - RENEW_AFTER_MS;
    const due = [...servedAtMs].filter(([session, atMs]) => before.has(session) && atMs < latestMs);
    for (const [session, atMs] of due.sort(([, a], [, b]) => (a === b ? 0 : a - b))) {
      if (signal.aborted || performance.now() > endMs) return;
      const conversation = await whoWaitsIn(store, session);
      if (signal.aborted) return;
      const isServed = !conversation || (await live.showWaiting(conversation, { isUrgent: atMs === NEVER }));
      if (isServed) servedAtMs.set(session, performance.now());
      await pause(BETWEEN_CHATS_MS, signal);
    }
  }

  while (!signal.aborted) {
    const endMs = performance.now() + ROUND_MS;
    await round(endMs).catch(onFault);
    await pause(Math.max(0, endMs - performance.now()), signal);
  }
}

/** Nobody is waiting for a scheduled run or an overheard remark, and a parked turn is itself waiting for a person. */
async function whoWaitsIn(store: Store, session: string): Promise<Conversation | undefined> {
  const [state, entries] = await Promise.all([loadSession(store, session), readInbox(store, session, { limit: 10 })]);
  const awaited = awaitedApprovals(state, store.now());
  return entries
    .filter((entry) => !isHeldUp(entry, awaited))
    .find(({ policy, overheard }) => policy.progress !== "none" && !overheard)?.replyTo.conversation;
}
