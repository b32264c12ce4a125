import { KeyedRunner } from "../base/runners.js";
import type { Queue } from "./backend.js";
import { localAlarms } from "./local-alarms.js";

/** Hands this process the sessions that it woke itself, and no others. */
export function localQueue(): Queue {
  const wokenEarly = new Set<string>();
  let runner: KeyedRunner | undefined;

  return {
    alarms: localAlarms(),
    async wake(session) {
      if (runner) runner.wake(session);
      else wokenEarly.add(session);
    },
    work(drain, concurrency) {
      runner = new KeyedRunner(drain, concurrency);
      for (const session of wokenEarly) runner.wake(session);
      wokenEarly.clear();
      return runner;
    },
  };
}
