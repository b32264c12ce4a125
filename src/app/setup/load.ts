import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../base/errors.js";
import type { Channel } from "../../core/channel/channel.js";
import type { ChannelType } from "../../core/channel/channel-type.js";
import { check, unknownKey } from "../../core/config/check.js";
import { expandVariables } from "../../core/config/environment.js";
import { badFile, type ConfigFault, configError, formatPath } from "../../core/config/faults.js";
import { readConfigFile, settingsFilesIn } from "../../core/config/files.js";
import { type LocateOptions, locateBot } from "../../core/config/locate.js";
import { stampOfFiles } from "../../core/config/stamp.js";
import { isObject } from "../../core/config/tree.js";
import { lookalikeFaults } from "../../core/config/typography.js";
import { configuredChannels } from "../config/channels.js";
import { dropsBudgets, fixedSettings, namesChanged } from "../config/fixed.js";
import { type Config, configSchema } from "../config/schema.js";
import { withShortcuts } from "../config/shortcuts.js";
import { loadPlugins } from "../plugins/load.js";
import { setUpOnce } from "../plugins/set-up-once.js";
import type { Setup } from "../services.js";
import { prepareSetup, type SetupOptions } from "./prepare.js";

const SECTIONS = [...Object.keys(configSchema.shape), "channels", "plugins"];

export interface LoadOptions extends LocateOptions {
  channelTypes: readonly ChannelType[];
}

export interface Loaded {
  setup: Setup;
  channels: Channel[];
  source?: Source;
}

/** What a running bot needs in order to follow the files that it was set up from. */
export interface Source {
  files: readonly string[];
  /** Of the files, from before they were read. */
  stamp: string;
  config: Config;
  /** Reads them again, with the plugins that are loaded already. Throws as the first reading would. */
  reread(inForce: Config): Promise<Reread>;
}

export interface Reread extends Omit<Loaded, "source"> {
  /** The settings that differ from those at the start, and that only a start applies. */
  restartFor: string[];
}

type Location = Awaited<ReturnType<typeof locateBot>>;
type Written = Awaited<ReturnType<typeof readSettings>>;

/** Reads the configuration file, `.env` and the environment. Throws one error that lists every fault. */
export async function loadConfig(options: LoadOptions): Promise<Loaded> {
  const location = await locateBot(options);
  const { file, home, stateDir } = location;
  const settingsFiles = [...new Set([...[options.cwd, home].flatMap(settingsFilesIn), ...(file ? [file] : [])])];
  const watched = file ? [...new Set([file, join(options.cwd, ".env"), join(home, ".env")])] : settingsFiles;
  const stamp = stampOfFiles(watched);

  const written = await readSettings(location);
  const loaded = await loadPlugins(written.plugins, home);
  const plugins = loaded.plugins.map(setUpOnce);
  const added = plugins.flatMap((plugin) => plugin.channelTypes ?? []);
  const channelTypes = [...options.channelTypes.filter(({ id }) => !added.some((own) => own.id === id)), ...added];
  const given = { plugins, pluginFaults: loaded.faults, channelTypes, settingsFiles };
  const { setup, channels, fixed } = resolveSettings(written, location, given);

  async function reread(inForce: Config): Promise<Reread> {
    const now = await locateBot({ ...options, file: file ?? options.file, stateDir });
    const edited = await readSettings(now);
    // A save that failed, as on a full disk, leaves a file that is valid and has lost everything.
    if (edited.isEmpty && !written.isEmpty) throw badFile(`${now.file} holds no settings.`);

    const keepsBudgets = dropsBudgets(inForce.budgets, edited.rest.budgets);
    const rest = keepsBudgets ? { ...edited.rest, budgets: inForce.budgets } : edited.rest;
    const hasOtherPlugins = !isDeepStrictEqual(edited.plugins, written.plugins);
    try {
      const next = resolveSettings({ ...edited, rest }, now, { ...given, remoteTools: setup.registry.remoteTools });
      const others = [...(hasOtherPlugins ? ["plugins"] : []), ...(keepsBudgets ? ["budgets"] : [])];
      return { ...next, restartFor: [...namesChanged(fixed, next.fixed), ...others] };
    } catch (error) {
      throw hasOtherPlugins ? badFile(`${messageOf(error)}\nA restart is due, for the changes to plugins.`) : error;
    }
  }
  return { setup, channels, source: { files: watched, stamp, config: setup.config, reread } };
}

/** The file's sections with their variables filled in, and the faults that show before any schema is applied. */
async function readSettings({ file, env }: Location) {
  const written = file ? await readConfigFile(file) : {};
  const { expanded, faults: unset } = expandVariables(written, env);
  if (!isObject(expanded)) throw configError([{ path: [], message: "must be a group of settings." }], file);

  const { channels, plugins, ...rest } = expanded;
  const strays = Object.keys(rest)
    .filter((key) => !SECTIONS.includes(key))
    .map((key) => unknownKey([], key, SECTIONS));
  const faults = withNew(lookalikeFaults(written), [...unset, ...strays]);
  return { channels, plugins, rest, faults, isEmpty: Object.keys(expanded).length === 0 };
}

interface Given extends Pick<SetupOptions, "plugins" | "settingsFiles" | "remoteTools"> {
  pluginFaults: readonly ConfigFault[];
  channelTypes: readonly ChannelType[];
}

function resolveSettings(
  written: Written,
  { file, home, env, stateDir }: Location,
  { pluginFaults, channelTypes, ...given }: Given,
) {
  const {
    channels,
    outlines,
    accounts,
    faults: channelFaults,
  } = configuredChannels(written.channels, channelTypes, env);
  const { config, attribute } = withShortcuts(written.rest, env);

  if (pluginFaults.length > 0) {
    // Names go unchecked, as any of them may be of something that the missing plugin adds.
    const ofKnownChannels = channelFaults.filter(({ path }) => channelTypes.some(({ id }) => id === path[1]));
    const ofShape = (check(configSchema, config).faults ?? []).map(attribute);
    throw configError(withNew(written.faults, [...pluginFaults, ...ofShape, ...ofKnownChannels]), file);
  }

  const prepared = prepareSetup({ ...given, config, channels: outlines, stateDir, home, env });
  const { value: setup, faults: setupFaults = [] } = prepared;
  const faults = withNew(written.faults, [...setupFaults.map(attribute), ...channelFaults]);
  if (faults.length > 0 || !setup) throw configError(faults, file);
  return { setup, channels, fixed: fixedSettings(setup.config, accounts, env) };
}

/** What has been reported, such as a value with a missing variable in it, needs no second complaint. */
function withNew(reported: readonly ConfigFault[], more: readonly ConfigFault[]): ConfigFault[] {
  const paths = new Set(reported.map(({ path }) => formatPath(path)));
  return [...reported, ...more.filter(({ path }) => !paths.has(formatPath(path)))];
}
