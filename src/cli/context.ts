import { discordType } from "../../channels/discord/index.js";
import { slackType } from "../../channels/slack/index.js";
import { telegramType } from "../../channels/telegram/index.js";
import { type Loaded, loadConfig } from "../app/setup/load.js";
import { secretsOf } from "../app/setup/secrets.js";
import { createLogger } from "../base/logging/logger.js";
import type { ChannelType } from "../core/channel/settings.js";

export const CHANNEL_TYPES: readonly ChannelType[] = [telegramType, discordType, slackType];

/** The flags that every command takes. */
export interface CommonFlags {
  config?: string;
  stateDir?: string;
}

export function load({ config, stateDir }: CommonFlags): Promise<Loaded> {
  return loadConfig({ file: config, stateDir, cwd: process.cwd(), env: process.env, channelTypes: CHANNEL_TYPES });
}

export async function loadForAdmin(flags: CommonFlags) {
  const loaded = await load(flags);
  return { setup: loaded.setup, log: adminLogging(loaded).log };
}

export function adminLogging({ setup, channels }: Loaded) {
  const secrets = secretsOf(setup, channels);
  return { secrets, log: createLogger("error", secrets) };
}
