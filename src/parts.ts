import type { Backend } from "./backend/backend.js";
import type { Account } from "./channel/account.js";
import type { Agents } from "./config/agents.js";
import type { Env } from "./config/environment.js";
import type { Config } from "./config/schema.js";
import type { BotEvent } from "./events.js";
import { Port } from "./gateway/port.js";
import { webAccount } from "./gateway/web-channel.js";
import type { Logger } from "./logging/logger.js";
import type { Secrets } from "./logging/secrets.js";
import type { Registry } from "./plugins/registry.js";
import type { Models } from "./providers/models.js";
import { Stats } from "./stats.js";
import { KeyPauses } from "./turn/model/key-pauses.js";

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
