import { join } from "node:path";
import { configuredChannels } from "../../app/config/channels.js";
import type { Loaded } from "../../app/setup/load.js";
import { prepareSetup } from "../../app/setup/prepare.js";
import type { ChannelType } from "../../core/channel/channel-type.js";
import { type Env, expandVariables } from "../../core/config/environment.js";
import type { ConfigFault } from "../../core/config/faults.js";
import { objectOr } from "../../core/config/tree.js";

/** Where a new bot is being set up. */
export interface Destination {
  folder: string;
  env: Env;
  channelTypes: readonly ChannelType[];
}

export interface Trial {
  /** Only if nothing is wrong. */
  loaded: Loaded | undefined;
  /** Variables that the settings name and the environment lacks. */
  unset: ConfigFault[];
  faults: ConfigFault[];
}

/** What a start would make of settings that are not in a file yet. */
export function tryOut(settings: unknown, { folder, env, channelTypes }: Destination): Trial {
  const { expanded, faults: unset } = expandVariables(settings, env);
  const { channels: section, ...config } = objectOr(expanded);
  const { channels, outlines, faults } = configuredChannels(section, channelTypes, env);
  const stateDir = join(folder, ".natter");
  const setup = prepareSetup({ config, plugins: [], channels: outlines, stateDir, home: folder, env });

  faults.push(...(setup.faults ?? []));
  const isSound = faults.length + unset.length === 0;
  return { loaded: isSound && setup.value ? { setup: setup.value, channels } : undefined, unset, faults };
}
