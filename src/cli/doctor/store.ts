import { untilAborted } from "../../base/abort.js";
import { createLogger } from "../../base/logging/logger.js";
import { listUndelivered } from "../../state/outbox/undelivered.js";
import { hasPairedOwner } from "../../state/pairing/pairing.js";
import { configuredKind, isUnused, openBackend } from "../../storage/open.js";
import { type Check, type Finding, ok, type Patient, problem, warning } from "./check.js";

const NO_OWNER = warning(
  "The bot has no owner. Message it and run `natter pairing approve <code> --owner`, or set NATTER_OWNER.",
);

export const checkStore: Check = async (patient) => {
  const { setup, channels, signal } = patient;
  const lacksOwner = channels.length > 0 && setup.config.commands.ownerAllowFrom.length === 0;
  // Opening a database that is not there would make one.
  if (isUnused(setup)) {
    return [ok("There is no database yet. The bot makes one when it starts."), ...(lacksOwner ? [NO_OWNER] : [])];
  }

  return untilAborted(signal, inspect(patient, lacksOwner)).catch((error) => {
    if (error !== signal.reason) throw error;
    return [problem("The store did not answer in time. Check that its disk has room, or that Redis is up.")];
  });
};

async function inspect({ setup, secrets }: Patient, lacksOwner: boolean): Promise<Finding[]> {
  const findings: Finding[] = [];
  // What a backend would log at a start, such as a Redis that does not sync, is advice here.
  const log = createLogger("warn", secrets, { write: (line) => findings.push(warning(JSON.parse(line).msg)) });
  const { store, contents, close } = await openBackend(setup, { log, exclusive: false, mustBeDurable: true });

  try {
    if (configuredKind(setup) === "redis") findings.unshift(ok("Redis answers, and its data is fit for this Natter."));
    else {
      // SQLite notices a damaged page only when it is read.
      for await (const _ of contents.read());
      findings.unshift(ok("The SQLite database reads from end to end, and is fit for this Natter."));
    }

    const { length: refused } = await listUndelivered(store);
    if (refused > 0) findings.push(warning(`Replies that a platform refused: ${refused}. See \`natter undelivered\`.`));
    if (lacksOwner && !(await hasPairedOwner(store))) findings.push(NO_OWNER);
    return findings;
  } finally {
    await close();
  }
}
