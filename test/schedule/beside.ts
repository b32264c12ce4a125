import { pino } from "pino";
import { expect, onTestFinished } from "vitest";
import { readBeats } from "../../src/state/schedules/runs.js";
import { askForRun, heartbeatId, loadSchedule } from "../../src/state/schedules/schedules.js";
import { openBackend } from "../../src/storage/open.js";

/** A running bot's backend, as an admin command opens it. */
export async function openBeside({ stateDir, redis }) {
  const config = { queue: { redisUrl: redis?.url, prefix: "natter" } };
  const backend = await openBackend({ config, stateDir }, { log: pino({ level: "silent" }), exclusive: false });
  onTestFinished(backend.close);
  return backend;
}

/** Has a running bot beat now, and resolves with the outcome. */
export async function beatNow(world) {
  const { store } = await openBeside(world);
  const id = heartbeatId("main");
  await expect.poll(() => loadSchedule(store, id)).toBeTruthy();
  const { length } = await readBeats(store, id);
  await askForRun(store, id);
  await expect.poll(() => readBeats(store, id)).toHaveLength(length + 1);
  return (await readBeats(store, id)).at(-1).outcome;
}
