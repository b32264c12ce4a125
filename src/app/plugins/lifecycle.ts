import { messageOf, NatterError } from "../../base/errors.js";
import { logFault } from "../../base/logging/logger.js";
import { SECOND_MS, waitAtMost } from "../../base/time.js";
import type { Services } from "../../chat/services.js";
import type { Plugin } from "../../core/plugin/plugin.js";
import { runOwnCode } from "../../core/plugin/rules.js";
import { pluginStorage } from "../../state/plugins/storage.js";

const START_LIMIT_MS = 30 * SECOND_MS;
// With the turns and the channels before it, stopping stays inside the ten seconds that Docker waits before it kills.
const STOP_LIMIT_MS = SECOND_MS;

/** Starts the plugins in order, and resolves with what stops them. If one fails, those before it are stopped again. */
export async function startPlugins({ registry, store, log }: Pick<Services, "registry" | "store" | "log">) {
  const started: Plugin[] = [];
  registry.storageFor = (plugin) => pluginStorage(store, plugin);

  async function stop(): Promise<void> {
    const stopping = started.toReversed().map(async (plugin) => {
      try {
        await plugin.stop?.();
      } catch (error) {
        logFault(log, error, `stopping the plugin ${plugin.name}`);
      }
    });
    await waitAtMost(STOP_LIMIT_MS, Promise.all(stopping));
    registry.storageFor = undefined;
  }

  for (const plugin of registry.plugins) {
    const { name } = plugin;
    try {
      if (plugin.start) {
        const context = { storage: pluginStorage(store, name), log: log.child({ plugin: name }) };
        await runOwnCode(() => plugin.start?.(context), START_LIMIT_MS);
      }
      started.push(plugin);
    } catch (cause) {
      await stop();
      throw new NatterError(`The plugin ${name} could not start. ${messageOf(cause)}`, { code: "bad_plugin", cause });
    }
  }
  return { stop };
}
