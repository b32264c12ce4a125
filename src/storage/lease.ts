import { randomUUID } from "node:crypto";
import { untilAborted } from "../base/abort.js";
import { pause, SECOND_MS, waitAtMost } from "../base/time.js";
import { keyOf, type Store } from "./backend.js";

export const LEASE_MS = 10 * SECOND_MS;
const RENEW_EVERY_MS = 2 * SECOND_MS;
const ASK_EVERY_MS = 500;
// The holder lets go this much before the lease runs out, so that two never act at once.
const MARGIN_MS = SECOND_MS;

export interface Lease {
  /** Aborts when the lease could not be renewed in time. */
  lost: AbortSignal;
  /** Asks the clock. A process that wakes from a freeze gets to its sockets before the timer behind `lost` fires. */
  isHeld(): boolean;
  release(): Promise<void>;
}

const recordOf = (name: string) => keyOf("lease", name);

export const isLeaseRecord = (record: string) => record.startsWith(recordOf(""));

/** Waits until this process alone holds the named lease. Rejects if the signal aborts first. */
export async function acquireLease(
  store: Store,
  name: string,
  { signal, onWait }: { signal: AbortSignal; onWait(): void },
): Promise<Lease> {
  const record = recordOf(name);
  const holder = randomUUID();
  const heldBy = (equals: string | null) => [{ record, field: "holder", equals }];
  const lost = new AbortController();
  let heldUntilMs = 0;
  let expiry: NodeJS.Timeout | undefined;

  const isHeld = () => !lost.signal.aborted && performance.now() < heldUntilMs;
  const letGo = () => lost.abort();
  const giveBack = () =>
    waitAtMost(MARGIN_MS, store.commit({ guards: heldBy(holder), changes: [{ op: "delete", record }] }));

  const claim = async (from: string | null) => {
    const askedAtMs = performance.now();
    const won = await store.commit({
      guards: heldBy(from),
      changes: [{ op: "set", record, fields: { holder, renewal: randomUUID() }, ttlMs: LEASE_MS }],
    });
    if (won) heldUntilMs = askedAtMs + LEASE_MS - MARGIN_MS;
    return won;
  };

  // A claim that had to wait out an outage says little about how long is left, so it is renewed before it is used.
  const win = async () => (await claim(null)) && (await claim(holder));
  const clearIfAbandoned = watchRenewals(store, record);
  try {
    while (!(await untilAborted(signal, win()))) {
      onWait();
      await untilAborted(signal, clearIfAbandoned());
      await pause(ASK_EVERY_MS, signal);
      signal.throwIfAborted();
    }
  } catch (error) {
    // The claim that was under way may have won, and would keep a stand-by waiting.
    await giveBack();
    throw error;
  }

  const keepRenewing = async () => {
    do {
      clearTimeout(expiry);
      expiry = setTimeout(letGo, Math.max(0, heldUntilMs - performance.now())).unref();
      await pause(RENEW_EVERY_MS, lost.signal);
    } while (isHeld() && (await claim(holder)));
  };
  keepRenewing().then(letGo, letGo);

  return {
    lost: lost.signal,
    isHeld,
    async release() {
      letGo();
      await giveBack();
    },
  };
}

/**
 * A lease expires by the store's clock, so one that was set back would keep a dead holder's for that much longer. The
 * returned function deletes a lease that nobody has renewed for its whole length, by which time its holder has let go.
 */
function watchRenewals(store: Store, record: string): () => Promise<void> {
  let seen: { renewal?: string; atMs: number } = { atMs: Number.NEGATIVE_INFINITY };
  return async () => {
    if (performance.now() - seen.atMs < LEASE_MS) return;
    if (seen.renewal) {
      const guards = [{ record, field: "renewal", equals: seen.renewal }];
      await store.commit({ guards, changes: [{ op: "delete", record }] });
    }
    const { renewal } = await store.get(record);
    seen = { renewal, atMs: performance.now() };
  };
}
