import type { Plugin, PluginApi } from "../../core/plugin/plugin.js";

/**
 * The same plugin, for a bot that builds its registry again at each edit of the configuration. The plugin's own `setup`
 * runs for the first registry, and each later one is given what it added there.
 */
export function setUpOnce(plugin: Plugin): Plugin {
  const { name, secrets, channelTypes } = plugin;
  const additions: ((api: PluginApi) => void)[] = [];
  let isSetUp = false;

  const recording = (api: PluginApi) =>
    new Proxy(api, {
      get(target, key) {
        const member = Reflect.get(target, key);
        if (typeof member !== "function" || key === "storage") return member;
        return (...args: unknown[]) => {
          member(...args);
          additions.push((later) => Reflect.get(later, key)(...args));
        };
      },
    });

  return {
    name,
    secrets,
    channelTypes,
    start: plugin.start?.bind(plugin),
    stop: plugin.stop?.bind(plugin),
    setup(api) {
      if (!isSetUp) {
        isSetUp = true;
        return plugin.setup(recording(api));
      }
      for (const add of additions) add(api);
    },
  };
}
