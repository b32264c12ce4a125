import type { Agents } from "../agent/agents/agents.js";
import type { Logger } from "../base/logging/logger.js";
import type { Secrets } from "../base/logging/secrets.js";
import { Stats } from "../chat/stats.js";
import { KeyPauses } from "../chat/turn/model/key-pauses.js";
import type { Account } from "../core/channel/account.js";
import type { Env } from "../core/config/environment.js";
import type { Registry } from "../core/plugin/registry.js";
import type { Models } from "../models/providers/models.js";
import { Port } from "../server/http/port.js";
import { webAccount } from "../server/web-channel.js";
import type { BotEvent } from "../state/events.js";
import type { Backend } from "../storage/backend.js";
import type { Config } from "./config/schema.js";

/** A bot as configured, before it has touched storage or the network. */
export interface Setup {
  config: Config;
  /** The process's variables over those of `.env`, or those given to `createBot`. */
  env: Env;
  stateDir: string;
  timeZone: string;
  registry: Registry;
  models: Models;
  agents: Agents;
}

/** What a running bot is made of. A function picks from this the parts that it uses. */
export interface Parts extends Setup, Omit<Backend<BotEvent>, "close"> {
  /** The configured ones, and last the web's. */
  accounts: readonly Account[];
  port: Port;
  stats: Stats;
  keyPauses: KeyPauses;
  log: Logger;
  secrets: Secrets;
}

export function assembleParts(
  setup: Setup,
  backend: Omit<Backend<BotEvent>, "close">,
  { accounts, log, secrets }: Pick<Parts, "accounts" | "log" | "secrets">,
): Parts {
  return {
    ...setup,
    ...backend,
    accounts: [...accounts, webAccount(backend.store)],
    port: new Port({ config: setup.config, broadcast: backend.broadcast, log }),
    stats: new Stats(),
    keyPauses: new KeyPauses(backend.broadcast),
    log,
    secrets,
  };
}
