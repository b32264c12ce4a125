import { join } from "node:path";
import { namesIn } from "../../agent/space/text-files.js";
import { logFault } from "../../base/logging/logger.js";
import { SECOND_MS, waitAtMost } from "../../base/time.js";
import { partsOf, type Services } from "../../chat/services.js";
import { UNTIDY } from "../../state/files/paths.js";

/** A space's lock may be held by another worker's command, and the start does not wait that out. */
const HEAD_START_MS = 2 * SECOND_MS;

/** Tidies the spaces in which a crash cut a sandboxed command short, ahead of the turns that are resumed there. */
export async function recoverSpacesAtStart(services: Services, signal: AbortSignal): Promise<void> {
  const { stateDir, agents, store, shared, log } = partsOf(services);
  if (namesIn(join(stateDir, UNTIDY)).length === 0) return;

  const { recoverSpaces } = await import("../../agent/tools/run/recovery.js");
  const workspaces = [...agents.byId.values()].map(({ workspace }) => workspace);
  const host = { stateDir, workspaces, sharedStore: shared ? store : undefined };
  const recovering = recoverSpaces(host, signal).catch((error: unknown) => {
    if (!signal.aborted) logFault(log, error, "tidying up after a sandboxed command");
  });
  await waitAtMost(HEAD_START_MS, recovering);
}
