import { randomUUID } from "node:crypto";
import { keyOf, type Store } from "../backend/backend.js";
import { untilAborted } from "../runtime/abort.js";
import { pause, SECOND_MS, waitAtMost } from "../runtime/time.js";

const LEASE_MS = 10 * SECOND_MS;
const RENEW_EVERY_MS = 2 * SECOND_MS;
const ASK_EVERY_MS = 500;
// The holder lets go this much before the lease runs out, so that two never act at once.
const MARGIN_MS = SECOND_MS;

export interface Lease {
  /** Aborts when the lease could not be renewed in time. */
  lost: AbortSignal;
  release(): Promise<void>;
}

/** Waits until this process alone holds the named lease. Rejects if the signal aborts first. */
export async function acquireLease(
  store: Store,
  name: string,
  { signal, onWait }: { signal: AbortSignal; onWait(): void },
): Promise<Lease> {
  const record = keyOf("lease", name);
  const holder = randomUUID();
  const heldBy = (equals: string | null) => [{ record, field: "holder", equals }];
  const lost = new AbortController();
  let expiry: NodeJS.Timeout | undefined;

  const claim = async (from: string | null) => {
    const askedAtMs = performance.now();
    const won = await store.commit({
      guards: heldBy(from),
      changes: [{ op: "set", record, fields: { holder }, ttlMs: LEASE_MS }],
    });
    if (!won) return false;
    clearTimeout(expiry);
    expiry = setTimeout(() => lost.abort(), askedAtMs + LEASE_MS - MARGIN_MS - performance.now()).unref();
    return true;
  };

  while (!(await untilAborted(signal, claim(null)))) {
    onWait();
    await pause(ASK_EVERY_MS, signal);
    signal.throwIfAborted();
  }

  const keepRenewing = async () => {
    do await pause(RENEW_EVERY_MS, lost.signal);
    while (!lost.signal.aborted && (await claim(holder)));
  };
  const letGo = () => lost.abort();
  keepRenewing().then(letGo, letGo);

  return {
    lost: lost.signal,
    async release() {
      letGo();
      await waitAtMost(MARGIN_MS, store.commit({ guards: heldBy(holder), changes: [{ op: "delete", record }] }));
    },
  };
}
