import type { Parts } from "../../app/parts.js";
import { logFault } from "../../base/logging/logger.js";
import { pause, SECOND_MS } from "../../base/time.js";
import { jobIdsOf, loadSchedules } from "../../state/schedules/schedules.js";
import type { Worker } from "../../storage/backend.js";
import { knownChats } from "../access/recipients.js";
import { tick } from "./tick.js";

const LOOK_EVERY_MS = SECOND_MS;

/** Delivers the jobs that owners set up on these accounts. The alarms and the notes of changes are the server's. */
export function runOwnJobs(parts: Parts): Worker {
  const stopping = new AbortController();
  const { signal } = stopping;

  async function keepLooking(): Promise<void> {
    while (!signal.aborted) {
      await tickOwnJobs(parts).catch((error) => signal.aborted || logFault(parts.log, error, "running a schedule"));
      await pause(LOOK_EVERY_MS, signal);
    }
  }

  const ended = keepLooking();
  return {
    close() {
      stopping.abort();
      return ended;
    },
  };
}

async function tickOwnJobs(parts: Parts): Promise<void> {
  for (const { person, account } of await knownChats(parts)) {
    for (const { id, task } of await loadSchedules(parts.store, await jobIdsOf(parts.store, person))) {
      if (task.kind === "job" && task.replyTo.account === account.key) await tick(parts, id);
    }
  }
}
