import { startMcp } from "../agent/mcp/start.js";
import { createWorkspaces } from "../app/bot.js";
import { runTurns } from "../app/running.js";
import { configError } from "../core/config/faults.js";
import type { Params } from "../server/api/protocol.js";
import type { TurnReport } from "../server/api/shapes.js";
import { localQueue } from "../storage/local-queue.js";
import { stopSignal } from "./admin.js";
import { type CommonFlags, load } from "./context.js";
import { operateOn, withParts } from "./offline.js";

/** Runs the turn in this process. */
export async function runOffline(flags: CommonFlags, run: Params<"agent.run">): Promise<TurnReport> {
  const loaded = await load(flags);
  const { models } = loaded.setup;
  // A running bot keeps to the models that it was configured with. On its own, a run may name any.
  if (run.model !== undefined) models.require(run.model, ["--model"]);
  if (models.faults.length > 0) throw configError(models.faults);

  const signal = stopSignal();
  return withParts(loaded, { exclusive: true }, async (opened) => {
    // The shared queue holds other people's turns.
    const parts = { ...opened, queue: localQueue() };
    createWorkspaces(parts);
    const mcp = await startMcp(parts, "worker", { isCommand: true });
    const worker = runTurns(parts);
    return operateOn(parts, "agent.run", run, signal).finally(() => worker.stop().then(mcp?.stop));
  });
}
