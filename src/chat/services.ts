import type { Agents } from "../agent/agents/agents.js";
import type { KnowledgeIndexes } from "../agent/knowledge/indexes.js";
import type { Logger } from "../base/logging/logger.js";
import type { Secrets } from "../base/logging/secrets.js";
import type { Account, WebhookHost } from "../core/channel/account.js";
import type { Env } from "../core/config/environment.js";
import type { Registry } from "../core/plugin/registry.js";
import type { Models } from "../models/providers/models.js";
import type { BotEvent } from "../state/events.js";
import type { Backend } from "../storage/backend.js";
import type { ChatConfig } from "./config.js";
import type { KeyPauses } from "./key-pauses.js";
import type { Stats } from "./stats.js";

/** What lasts as long as the bot. Whatever outlives one message or turn keeps these, and never a snapshot. */
export interface Services extends Omit<Backend<BotEvent>, "close"> {
  env: Env;
  stateDir: string;
  /** As at the start. The commands, directives and languages in it never change. */
  registry: Registry;
  port: WebhookHost;
  stats: Stats;
  keyPauses: KeyPauses;
  knowledge: KnowledgeIndexes;
  log: Logger;
  secrets: Secrets;
  /** The configuration that is in force now. */
  snapshot(): Snapshot;
}

/** The configuration at one moment. A snapshot is never changed, only replaced by another. */
export interface Snapshot {
  readonly config: ChatConfig;
  readonly timeZone: string;
  readonly models: Models;
  readonly agents: Agents;
  /** With the built-in tools and providers as this configuration makes them. */
  readonly registry: Registry;
  /** Every path that the configuration or `.env` is read from, or would be if a file were there. */
  readonly settingsFiles: readonly string[];
  /** What was accepted up to this time may have been admitted under another configuration. */
  readonly oldRulesUpToMs: number;
  /** The configured ones with their access settings, and last the web's. */
  readonly accounts: readonly Account[];
}

/**
 * The services with one snapshot, for one message, turn, tick or API call. It cannot take a second snapshot, so that
 * piece of work sees one configuration from start to end. A function picks the parts that it uses.
 */
export type Parts = Omit<Services, "snapshot"> & Snapshot;

/** Call it once, where a piece of work begins. */
export function partsOf(services: Services): Parts {
  return { ...services, ...services.snapshot() };
}

/** An account with the access settings of this snapshot. One that is not configured, as a script's is not, keeps its own. */
export function currentAccount({ accounts }: Pick<Snapshot, "accounts">, account: Account): Account {
  return accounts.find(({ key }) => key === account.key) ?? account;
}
