import { setImmediate as nextTick } from "node:timers/promises";

const SLICE_MS = 4;
const BATCH_SIZE = 200;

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

/** The items a few hundred at a time, with a pause before each batch, as SQLite answers without one. */
export async function* inBatches<Item>(items: readonly Item[]): AsyncGenerator<Item[]> {
  for (let from = 0; from < items.length; from += BATCH_SIZE) {
    await nextTick();
    yield items.slice(from, from + BATCH_SIZE);
  }
}

/** Runs the steps with no pause. */
export function atOnce<Result>(steps: Steps<Result>): Result {
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
}
