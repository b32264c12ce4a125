import { setImmediate as nextTick } from "node:timers/promises";

const SLICE_MS = 4;

/** Work that yields wherever it can be paused. */
export type Steps<Result = void> = Generator<void, Result>;

/** Runs the steps a few milliseconds at a time, so that one person's work does not hold up everyone's turns. */
export async function inSlices<Result>(steps: Steps<Result>): Promise<Result> {
  let sliceEndMs = performance.now() + SLICE_MS;
  for (let step = steps.next(); ; step = steps.next()) {
    if (step.done) return step.value;
    if (performance.now() < sliceEndMs) continue;
    await nextTick();
    sliceEndMs = performance.now() + SLICE_MS;
  }
}

/** Runs the steps with no pause. */
export function atOnce<Result>(steps: Steps<Result>): Result {
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
}
