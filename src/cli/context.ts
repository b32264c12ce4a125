import { BUILT_IN_CHANNELS } from "../app/built-in-channels.js";
import { type Loaded, loadConfig } from "../app/setup/load.js";
import { secretsOf } from "../app/setup/secrets.js";
import { createLogger } from "../base/logging/logger.js";
import { useProxy } from "../base/proxy/proxy.js";
import type { ChannelType } from "../core/channel/channel-type.js";

export const CHANNEL_TYPES: readonly ChannelType[] = await Promise.all(
  Object.values(BUILT_IN_CHANNELS).map((load) => load()),
);

/** The channel that a message suggests to someone who has none, with the variable that turns it on. */
export function suggestedChannel() {
  const [{ name, env = {}, hints } = {}]: readonly Partial<ChannelType>[] = CHANNEL_TYPES;
  const [key = "", variable] = Object.entries(env)[0] ?? [];
  return { name, variable, hint: hints?.[key] };
}

/** The flags that every command takes. */
export interface CommonFlags {
  config?: string;
  stateDir?: string;
}

export async function load({ config: file, stateDir }: CommonFlags): Promise<Loaded> {
  const loaded = await loadConfig({
    file,
    stateDir,
    cwd: process.cwd(),
    env: process.env,
    channelTypes: CHANNEL_TYPES,
  });
  await useProxy(loaded.setup.env);
  return loaded;
}

export async function loadForAdmin(flags: CommonFlags) {
  const loaded = await load(flags);
  return { setup: loaded.setup, log: adminLogging(loaded).log };
}

export function adminLogging({ setup, channels }: Loaded) {
  const secrets = secretsOf(setup, channels);
  return { secrets, log: createLogger("error", secrets) };
}
