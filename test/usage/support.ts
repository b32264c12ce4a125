import { pino } from "pino";
import { onTestFinished } from "vitest";
import { openBackend } from "../../src/storage/open.js";

// A zone where it is about noon, so that the day cannot change under the test.
export const timeZone = `Etc/GMT${(new Date().getUTCHours() - 12).toString().replace(/^\d/, "+$&")}`;

/** A second connection to a world's data, as an admin command has. */
export async function storeOf({ stateDir, config }) {
  const place = { stateDir, config: { queue: { prefix: "natter", ...config.queue } } };
  const backend = await openBackend(place, { log: pino({ level: "silent" }), exclusive: false });
  onTestFinished(() => backend.close());
  return backend.store;
}
