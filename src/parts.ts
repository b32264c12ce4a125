import type { Backend } from "./backend/backend.js";
import type { Account } from "./channel/account.js";
import type { Agents } from "./config/agents.js";
import type { Config } from "./config/schema.js";
import type { BotEvent } from "./events.js";
import type { Webhooks } from "./gateway/webhooks.js";
import type { Logger } from "./logging/logger.js";
import type { Secrets } from "./logging/secrets.js";
import type { Registry } from "./plugins/registry.js";
import type { Models } from "./providers/models.js";

/** A bot as configured, before it has touched storage or the network. */
export interface Setup {
  config: Config;
  stateDir: string;
  timeZone: string;
  registry: Registry;
  models: Models;
  agents: Agents;
}

/** What a running bot is made of. A function picks from this the parts that it uses. */
export interface Parts extends Setup, Omit<Backend<BotEvent>, "close"> {
  accounts: readonly Account[];
  webhooks: Webhooks;
  log: Logger;
  secrets: Secrets;
}
