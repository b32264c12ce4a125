import { KeyedRunner } from "../base/runners.js";
import { MINUTE_MS } from "../base/time.js";
import { type Alarms, RING_AGAIN_MS, RINGS_AT_ONCE } from "./backend.js";

// A timer stands still while the machine sleeps and knows nothing of a corrected clock, so none is trusted for long.
const MAX_WAIT_MS = MINUTE_MS;

/** One timer serves them all. They last as long as the process, and are set again from the store at each start. */
export function localAlarms(): Alarms {
  const alarms = new Map<string, number>();
  let runner: KeyedRunner | undefined;
  let timer: NodeJS.Timeout | undefined;
  let wakesAtMs = Number.POSITIVE_INFINITY;

  function wakeBy(atMs: number): void {
    if (!runner || atMs >= wakesAtMs) return;
    clearTimeout(timer);
    wakesAtMs = atMs;
    timer = setTimeout(ringWhatIsDue, Math.max(0, Math.min(atMs - Date.now(), MAX_WAIT_MS)));
  }

  function ringWhatIsDue(): void {
    const nowMs = Date.now();
    let earliestMs = Number.POSITIVE_INFINITY;
    for (const [id, atMs] of alarms) {
      const isDue = atMs <= nowMs;
      if (isDue) {
        alarms.set(id, nowMs + RING_AGAIN_MS);
        runner?.wake(id);
      }
      earliestMs = Math.min(earliestMs, isDue ? nowMs + RING_AGAIN_MS : atMs);
    }
    wakesAtMs = Number.POSITIVE_INFINITY;
    wakeBy(earliestMs);
  }

  return {
    async set(id, atMs) {
      alarms.set(id, atMs);
      wakeBy(atMs);
    },
    clear: async (id) => void alarms.delete(id),
    list: async () => new Map(alarms),
    work(ring) {
      const started = new KeyedRunner(ring, RINGS_AT_ONCE);
      runner = started;
      ringWhatIsDue();
      return {
        close() {
          runner = undefined;
          clearTimeout(timer);
          return started.close();
        },
      };
    },
  };
}
