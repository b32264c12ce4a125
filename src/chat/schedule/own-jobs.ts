import { logFault } from "../../base/logging/logger.js";
import { pause, SECOND_MS } from "../../base/time.js";
import { jobIdsOf, loadSchedules } from "../../state/schedules/schedules.js";
import type { Worker } from "../../storage/backend.js";
import { knownChats } from "../access/recipients.js";
import { partsOf, type Services } from "../services.js";
import type { TickParts } from "./tick.js";
import { tick } from "./tick.js";

const LOOK_EVERY_MS = SECOND_MS;

/**
 * Runs the jobs that owners set up on these accounts, for a process that shares a server's data. It polls, because the
 * alarms and the log of changed schedules are for that server to consume.
 */
export function runOwnJobs(services: Services, accountKeys: readonly string[]): Worker {
  const stopping = new AbortController();
  const { signal } = stopping;

  async function keepLooking(): Promise<void> {
    while (!signal.aborted) {
      await tickOwnJobs(partsOf(services), accountKeys).catch(
        (error) => signal.aborted || logFault(services.log, error, "running a schedule"),
      );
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

async function tickOwnJobs(all: TickParts, accountKeys: readonly string[]): Promise<void> {
  const parts = { ...all, accounts: all.accounts.filter(({ key }) => accountKeys.includes(key)) };
  for (const { person, account } of await knownChats(parts)) {
    for (const { id, task } of await loadSchedules(parts.store, await jobIdsOf(parts.store, person))) {
      if (task.kind === "job" && task.replyTo.account === account.key) await tick(parts, id);
    }
  }
}
