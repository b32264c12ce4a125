import { startMcp } from "../agent/mcp/start.js";
import { startPlugins } from "../app/plugins/lifecycle.js";
import { runTurns } from "../app/running.js";
import { createWorkspaces } from "../app/setup/workspaces.js";
import { configError } from "../core/config/faults.js";
import type { Params } from "../server/api/protocol.js";
import type { TurnReport } from "../server/api/shapes.js";
import { stopSignal } from "./admin.js";
import { type CommonFlags, load } from "./context.js";
import { operateOn, withServices } from "./offline.js";

/** Runs the turn in this process. */
export async function runOffline(flags: CommonFlags, run: Params<"agent.run">): Promise<TurnReport> {
  const loaded = await load(flags);
  const { models } = loaded.setup;
  // A running bot keeps to the models that it was configured with. On its own, a run may name any.
  if (run.model !== undefined) models.require(run.model, ["--model"]);
  if (models.faults.length > 0) throw configError(models.faults);

  const signal = stopSignal();
  return withServices(loaded, { exclusive: true, ownQueue: true }, async (services) => {
    createWorkspaces(loaded.setup);
    const plugins = await startPlugins(services);
    const mcp = await startMcp(services, loaded.setup.config.mcp, { connects: true, waitsForTools: true });
    const worker = runTurns(services);
    return operateOn(services, "agent.run", run, signal).finally(() =>
      worker.stop().then(mcp?.stop).then(plugins.stop),
    );
  });
}
