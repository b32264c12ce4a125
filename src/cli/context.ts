import { discordType } from "../../channels/discord/index.js";
import { slackType } from "../../channels/slack/index.js";
import { telegramType } from "../../channels/telegram/index.js";
import type { Store } from "../backend/backend.js";
import { openBackend } from "../backend/open.js";
import type { ChannelType } from "../channel/settings.js";
import { type Loaded, loadConfig } from "../config/load.js";
import { secretsOf } from "../config/secrets.js";
import { createLogger } from "../logging/logger.js";
import { Secrets } from "../logging/secrets.js";
import type { Setup } from "../parts.js";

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
  const secrets = new Secrets();
  secrets.add(...secretsOf(setup, channels));
  return { secrets, log: createLogger("error", secrets) };
}

/** Opens the bot's data for an admin command. The bot may be running or not. */
export async function withStore(
  flags: CommonFlags,
  work: (store: Store, setup: Setup) => Promise<void>,
): Promise<void> {
  const { setup, log } = await loadForAdmin(flags);
  const backend = await openBackend(setup, { log, exclusive: false });
  try {
    await work(backend.store, setup);
  } finally {
    await backend.close();
  }
}

/** For printing what a stranger wrote, which must not be able to send the terminal commands or fake a line. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202A-\u202E\u2066-\u2069]+/gu, " ");
}

export const printableLines = (text: string) => text.replace(/[^\n]+/g, printable);
