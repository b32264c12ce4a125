import { randomUUID } from "node:crypto";
import { logFault } from "../../base/logging/logger.js";
import { oneAtATime } from "../../base/runners.js";
import type { Services } from "../../chat/services.js";
import { isAnythingIn, noteUnapplied, RENEW_NOTE_MS, type Unapplied } from "../../state/files/unapplied.js";

/** For the log, `natter status` and `natter doctor`. */
export function describeUnapplied({ restartFor, fault }: Unapplied): { restart?: string; refusal?: string } {
  return {
    restart: restartFor.length > 0 ? `A restart is due, for the changes to ${restartFor.join(", ")}.` : undefined,
    refusal: fault && `The running bot has refused the latest edit, and keeps the configuration that it had. ${fault}`,
  };
}

/** Tells the log what came of each edit, and keeps the note that the command line reads. */
export function reloadReporter({ stateDir, log }: Pick<Services, "stateDir" | "log">) {
  const id = randomUUID();
  const inOrder = oneAtATime();
  let renewal: NodeJS.Timeout | undefined;

  async function keepNote(unapplied: Unapplied): Promise<void> {
    const write = () => inOrder(() => noteUnapplied(stateDir, id, unapplied));
    clearInterval(renewal);
    // Only the first failure is worth a line in the log.
    if (isAnythingIn(unapplied)) renewal = setInterval(() => write().catch(() => {}), RENEW_NOTE_MS);
    await write().catch((error) => logFault(log, error, "noting the state of the configuration"));
  }

  return {
    async report(unapplied: Unapplied): Promise<void> {
      await keepNote(unapplied);
      const { restart, refusal } = describeUnapplied(unapplied);
      if (refusal) log.error({ code: "bad_config" }, refusal);
      else log.info("Reloaded the configuration.");
      if (restart) log.warn(restart);
    },
    close: () => keepNote({ restartFor: [] }),
  };
}
