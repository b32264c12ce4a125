import type { Channel } from "../../core/channel/channel.js";
import type { ChannelType } from "../../core/channel/channel-type.js";
import { check, unknownKey } from "../../core/config/check.js";
import { expandVariables } from "../../core/config/environment.js";
import { type ConfigFault, configError, formatPath } from "../../core/config/faults.js";
import { readConfigFile } from "../../core/config/files.js";
import { type LocateOptions, locateBot } from "../../core/config/locate.js";
import { isObject } from "../../core/config/tree.js";
import { lookalikeFaults } from "../../core/config/typography.js";
import { configuredChannels } from "../config/channels.js";
import { configSchema } from "../config/schema.js";
import { withShortcuts } from "../config/shortcuts.js";
import { loadPlugins } from "../plugins/load.js";
import type { Setup } from "../services.js";
import { prepareSetup } from "./prepare.js";

const SECTIONS = [...Object.keys(configSchema.shape), "channels", "plugins"];

export interface LoadOptions extends LocateOptions {
  channelTypes: readonly ChannelType[];
}

export interface Loaded {
  setup: Setup;
  channels: Channel[];
}

/** Reads the configuration file, `.env` and the environment. Throws one error that lists every fault. */
export async function loadConfig(options: LoadOptions): Promise<Loaded> {
  const { file, home, env, stateDir } = await locateBot(options);
  const written = file ? await readConfigFile(file) : {};
  const { expanded, faults: unset } = expandVariables(written, env);
  if (!isObject(expanded)) throw configError([{ path: [], message: "must be a group of settings." }], file);

  const { channels: channelSection, plugins: pluginSection, ...rest } = expanded;
  const strays = Object.keys(rest)
    .filter((key) => !SECTIONS.includes(key))
    .map((key) => unknownKey([], key, SECTIONS));
  const asWritten = withNew(lookalikeFaults(written), [...unset, ...strays]);

  const { plugins, faults: pluginFaults } = await loadPlugins(pluginSection, home);
  const channelTypes = [...options.channelTypes, ...plugins.flatMap((plugin) => plugin.channelTypes ?? [])];
  const { channels, outlines, faults: channelFaults } = configuredChannels(channelSection, channelTypes, env);
  const { config, attribute } = withShortcuts(rest, env);

  if (pluginFaults.length > 0) {
    // Names go unchecked, as any of them may be of something that the missing plugin adds.
    const ofKnownChannels = channelFaults.filter(({ path }) => channelTypes.some(({ id }) => id === path[1]));
    const ofShape = (check(configSchema, config).faults ?? []).map(attribute);
    throw configError(withNew(asWritten, [...pluginFaults, ...ofShape, ...ofKnownChannels]), file);
  }

  const { value: setup, faults: setupFaults = [] } = prepareSetup({
    config,
    plugins,
    channels: outlines,
    stateDir,
    home,
    file,
    env,
  });
  const faults = withNew(asWritten, [...setupFaults.map(attribute), ...channelFaults]);
  if (faults.length > 0 || !setup) throw configError(faults, file);
  return { setup, channels };
}

/** What has been reported, such as a value with a missing variable in it, needs no second complaint. */
function withNew(reported: readonly ConfigFault[], more: readonly ConfigFault[]): ConfigFault[] {
  const paths = new Set(reported.map(({ path }) => formatPath(path)));
  return [...reported, ...more.filter(({ path }) => !paths.has(formatPath(path)))];
}
