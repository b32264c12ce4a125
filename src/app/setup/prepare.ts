import { type Agents, agentFaults, resolveAgents } from "../../agent/agents/agents.js";
import { knowledgeFaults } from "../../agent/knowledge/config-faults.js";
import { isOfServer, nameFaults } from "../../agent/mcp/names.js";
import { activeMemory } from "../../agent/memory/active-memory.js";
import { memoryGet, memorySearch } from "../../agent/memory/tools.js";
import { actionsPlugin } from "../../agent/tools/actions.js";
import { llmTask } from "../../agent/tools/llm-task.js";
import { read } from "../../agent/tools/read.js";
import { schedule } from "../../agent/tools/schedule.js";
import { sendFile } from "../../agent/tools/send-file.js";
import { sessionStatus, sessionsSpawn } from "../../agent/tools/sessions.js";
import { searchFaults, searchPlugin } from "../../agent/tools/web/search.js";
import { NatterError } from "../../base/errors.js";
import { placeFaults, placesOf } from "../../chat/access/config-faults.js";
import { budgetFaults } from "../../chat/budgets/config-faults.js";
import { BUILTIN_COMMANDS } from "../../chat/commands/builtin.js";
import { BUILTIN_DIRECTIVES } from "../../chat/directives/builtin.js";
import { hookFaults } from "../../chat/outside/config-faults.js";
import { heartbeatFaults } from "../../chat/schedule/config-faults.js";
import type { ChannelOutline } from "../../core/channel/channel-type.js";
import { type Checked, check, checked } from "../../core/config/check.js";
import type { Env } from "../../core/config/environment.js";
import { type ConfigFault, oneOf } from "../../core/config/faults.js";
import { settingsFilesIn } from "../../core/config/files.js";
import { isObject } from "../../core/config/tree.js";
import { timeZone as timeZoneName } from "../../core/config/values.js";
import type { Plugin, PluginApi } from "../../core/plugin/plugin.js";
import { Registry } from "../../core/plugin/registry.js";
import { normalizeThinkingLevel } from "../../core/provider/thinking.js";
import { DEMO_MODEL, demoProvider, demoTrace } from "../../models/providers/demo.js";
import { Models } from "../../models/providers/models.js";
import { VENDORS } from "../../models/providers/profiles/vendors.js";
import { runtimesPlugin } from "../../models/providers/runtimes/index.js";
import { runtimeFaults } from "../../models/providers/runtimes/routing.js";
import { type Config, configSchema } from "../config/schema.js";
import type { Setup } from "../services.js";
import { channelNameFaults } from "./channel-faults.js";

const builtins: Plugin = {
  name: "Natter",
  setup(api) {
    for (const directive of BUILTIN_DIRECTIVES) api.addDirective(directive);
    for (const provider of [...VENDORS, demoProvider]) api.addProvider(provider);
    api.addTool(read);
    api.addTool(sendFile);
    api.addTool(schedule);
    api.addTool(sessionsSpawn);
    api.addTool(llmTask);
    api.addTool(sessionStatus);
    api.addTool(memorySearch);
    api.addTool(memoryGet);
  },
};

/** What the configuration file holds, less `channels` and `plugins`. Every key may be left out. */
export type BotConfig = Sparse<Config>;

type Sparse<Settings> = Settings extends readonly (infer Item)[]
  ? readonly Sparse<Item>[]
  : Settings extends object
    ? { [Key in keyof Settings]?: Sparse<Settings[Key]> }
    : Settings;

export interface SetupOptions {
  config: unknown;
  plugins: readonly Plugin[];
  channels: readonly ChannelOutline[];
  stateDir: string;
  /** What relative paths in the configuration start from. */
  home: string;
  /** By default, those that would be read in `home`. */
  settingsFiles?: readonly string[];
  /** Those of the running bot, whose MCP servers stay connected. */
  remoteTools?: Registry["remoteTools"];
  env: Env;
}

/** Checks a configuration, and resolves every name in it against the plugins and channels. Finds all faults at once. */
export function prepareSetup({
  config: written,
  plugins,
  channels,
  stateDir,
  home,
  settingsFiles = settingsFilesIn(home),
  remoteTools,
  env,
}: SetupOptions): Checked<Setup> {
  const { config, faults, unusable } = checkSections(written);

  let models: Models | undefined;
  const runtime = pluginRuntime(() => models);
  const hidden = (): string[] => privatePaths(stateDir, settingsFiles, agents);
  const registry = new Registry(BUILTIN_COMMANDS, remoteTools);
  for (const plugin of [builtins, actionsPlugin(config, env, hidden), runtimesPlugin(config, env)])
    registry.install(plugin, runtime);
  registry.install(
    searchPlugin(config.tools.web.search, () => registry.searchProviders),
    runtime,
  );
  registry.markBuiltIns();
  for (const plugin of plugins) registry.install(plugin, runtime);
  const { enabled: recalls, ...recallLimits } = config.agents.defaults.activeMemory;
  if (recalls) registry.install(activeMemory(recallLimits), runtime);

  models = new Models(config, registry.providers, env);
  const privateLocations = () => ({ stateDir, workspaces: workspacesOf(agents), privatePaths: hidden() });
  const agents: Agents | undefined = resolveAgents(config, {
    models,
    stateDir,
    home,
    privateLocations,
    lastResort: DEMO_MODEL,
  });
  if (models.find(DEMO_MODEL)) registry.install(demoTrace, runtime);

  // A name that points into a section with faults of its own would be reported wrongly.
  if (!unusable.has("models") && !unusable.has("auth")) faults.push(...models.faults);
  if (!unusable.has("agents")) faults.push(...agentFaults(config), ...runtimeFaults(config));
  if (agents && !unusable.has("models"))
    faults.push(...budgetFaults(config, { models, agents, channels }), ...placeFaults(models, channels));
  faults.push(...registryFaults(config, registry, channels), ...channelNameFaults(config, channels));
  if (!unusable.has("mcp")) faults.push(...hookFaults({ config, registry }, channels));
  if (!agents) return { faults };
  faults.push(...knowledgeFaults(config.agents, agents.byId.values()));

  const timeZone = config.agents.defaults.userTimezone ?? hostTimeZone();
  const setup = { config, env, stateDir, timeZone, registry, models, agents, settingsFiles };
  if (!unusable.has("models")) faults.push(...heartbeatFaults(setup, channels));
  return faults.length > 0 ? { faults } : { value: setup };
}

/** What a sandboxed command must not see: the state, the workspaces, and each file that settings may be read from. */
function privatePaths(stateDir: string, settingsFiles: readonly string[], agents?: Agents): string[] {
  const workspaces = workspacesOf(agents);
  return [stateDir, ...workspaces, ...settingsFiles, ...workspaces.flatMap(settingsFilesIn)];
}

function workspacesOf(agents: Agents | undefined): string[] {
  return [...(agents?.byId.values() ?? [])].map(({ workspace }) => workspace);
}

/** Sections with faults are left out, so that the rest can still be checked further. */
function checkSections(written: unknown): { config: Config; faults: ConfigFault[]; unusable: Set<unknown> } {
  const { value, faults = [] } = check(configSchema, written);
  const unusable = new Set(faults.map(({ path }) => path[0]));
  const usable = Object.entries(isObject(written) ? written : {}).filter(
    ([key]) => key in configSchema.shape && !unusable.has(key),
  );
  return { config: value ?? checked(configSchema, Object.fromEntries(usable)), faults, unusable };
}

function pluginRuntime(models: () => Models | undefined): PluginApi["runtime"] {
  return {
    agent: {
      normalizeThinkingLevel,
      resolveThinkingPolicy(query) {
        const policy = models()?.thinkingPolicy(query);
        if (policy) return policy;
        throw new NatterError("Thinking policies are not known until every plugin is set up.", { code: "bad_plugin" });
      },
    },
  };
}

function registryFaults(
  { messages, tools, agents, mcp }: Config,
  registry: Registry,
  channels: readonly ChannelOutline[],
): ConfigFault[] {
  const locale = oneOf("language", ["auto", ...registry.catalog.locales]);
  const toolNames = registry.tools.map(({ name }) => name);
  const tool = oneOf("tool", toolNames);
  const filters = [
    { filter: tools, path: ["tools"] },
    ...agents.list.map((agent, i) => ({ filter: agent.tools, path: ["agents", "list", i, "tools"] })),
    ...channels.flatMap(placesOf).map(({ place, path }) => ({ filter: place.tools, path: [...path, "tools"] })),
  ];

  return [
    ...locale(messages.locale.toLowerCase(), ["messages", "locale"]),
    ...searchFaults(tools.web.search, registry.searchProviders),
    ...nameFaults(mcp, registry.tools),
    ...filters.flatMap(({ filter = {}, path }) =>
      (["allow", "alsoAllow", "deny"] as const).flatMap((list) =>
        (filter[list] ?? []).flatMap((name, i) => (isOfServer(name, mcp) ? [] : tool(name, [...path, list, i]))),
      ),
    ),
  ];
}

/** With `TZ` set but empty, the host's zone is one that nothing can format. */
function hostTimeZone(): string {
  // Most servers are on UTC, and are spared the 8 MB that `Intl` loads.
  if (new Date().toString().endsWith("(Coordinated Universal Time)")) return "UTC";
  return timeZoneName.safeParse(new Intl.DateTimeFormat().resolvedOptions().timeZone).data ?? "UTC";
}
