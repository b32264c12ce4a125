import { logFault } from "../../base/logging/logger.js";
import { KeyedRunner } from "../../base/runners.js";
import { DAY_MS, HOUR_MS, pause, SECOND_MS } from "../../base/time.js";
import { isErasureDue } from "../../state/people/erasures.js";
import { type Parts, partsOf, type Services } from "../services.js";

const LOOK_EVERY_MS = 15 * SECOND_MS;
/** Expiring works for this long, and then rests for as long. */
const SLICE_MS = 10;

/** Finishes erasures, and expires old data if `expires` is set. The code for each is loaded when there is work for it. */
export function startUpkeep(services: Services, { expires }: { expires: boolean }) {
  const stopping = new AbortController();
  const { signal } = stopping;

  const runner = new KeyedRunner(async (task) => {
    try {
      await (task === "erasing" ? eraseWhatIsDue : expireOldData)(partsOf(services), signal);
    } catch (error) {
      if (!signal.aborted) logFault(services.log, error, `${task} data`);
    }
  });
  const look = () => {
    runner.wake("erasing");
    if (expires) runner.wake("expiring");
  };
  const unsubscribe = services.broadcast.subscribe(({ type }) => type === "erasure" && runner.wake("erasing"));
  const timer = setInterval(look, LOOK_EVERY_MS).unref();
  look();

  return {
    close(): Promise<void> {
      clearInterval(timer);
      unsubscribe();
      stopping.abort();
      return runner.close();
    },
  };
}

async function eraseWhatIsDue(parts: Parts, signal: AbortSignal): Promise<void> {
  if (await isErasureDue(parts.store)) await (await import("./erase.js")).finishErasures(parts, signal);
}

/** Applies `retention.days`, unless some process has begun to within the hour. */
export async function expireOldData(parts: Parts, signal: AbortSignal): Promise<void> {
  const { store, config } = parts;
  const { days } = config.retention;
  if (days === undefined) return;
  const { claimPass, expire, expireSpend } = await import("../../state/erasure/retention.js");
  if (!(await claimPass(store, HOUR_MS))) return;

  let restedAtMs = performance.now();
  async function pace(): Promise<void> {
    signal.throwIfAborted();
    if (performance.now() - restedAtMs < SLICE_MS) return;
    await pause(SLICE_MS, signal);
    restedAtMs = performance.now();
  }
  const beforeMs = store.now() - days * DAY_MS;
  await expire(parts, beforeMs, pace);
  await expireSpend(parts, beforeMs, pace);
}
