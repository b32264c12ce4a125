import type { Agents } from "../agent/agents/agents.js";
import { KnowledgeIndexes } from "../agent/knowledge/indexes.js";
import { useProxy } from "../base/proxy/proxy.js";
import { KeyPauses } from "../chat/key-pauses.js";
import type { Services, Snapshot } from "../chat/services.js";
import { Stats } from "../chat/stats.js";
import type { Account } from "../core/channel/account.js";
import type { Env } from "../core/config/environment.js";
import type { Registry } from "../core/plugin/registry.js";
import type { Models } from "../models/providers/models.js";
import { Port } from "../server/http/port.js";
import { webAccount } from "../server/web-channel.js";
import type { BotEvent } from "../state/events.js";
import { localQueue } from "../storage/local-queue.js";
import { type OpenOptions, openBackend } from "../storage/open.js";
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
  settingsFiles: readonly string[];
}

export interface ServiceOptions extends Pick<OpenOptions, "log" | "exclusive" | "fresh">, Pick<Services, "secrets"> {
  accounts: readonly Account[];
  /** Keeps this process's turns in a queue of its own, so that it runs none of a server's. */
  ownQueue?: boolean;
  /** With `false`, webhooks open no port. */
  listens?: boolean;
}

export function snapshotOf(setup: Setup, accounts: readonly Account[], oldRulesUpToMs: number): Snapshot {
  const { config, timeZone, models, agents, registry, settingsFiles } = setup;
  return { config, timeZone, models, agents, registry, settingsFiles, accounts, oldRulesUpToMs };
}

/** Opens storage, and builds the services on it. Nothing is running yet. */
export async function openServices(setup: Setup, { accounts, ownQueue, listens, secrets, ...options }: ServiceOptions) {
  const { config, env, stateDir, registry } = setup;
  const { log } = options;
  await useProxy(env);
  const { store, queue, broadcast, shared, continuity, close } = await openBackend<BotEvent>(setup, {
    ...options,
    async migrate(backend) {
      log.info("Indexing the stored data by person. This is done once.");
      await (await import("../state/erasure/migration.js")).migrate(backend);
    },
  });

  // The services reach the configuration through this one reference.
  let snapshot = snapshotOf(setup, [...accounts, webAccount(store)], store.now());
  const services = {
    store,
    queue: ownQueue ? { ...localQueue(), isPrivate: true as const } : queue,
    broadcast,
    shared,
    env,
    stateDir,
    registry,
    port: new Port({ address: config.gateway, listens, broadcast, log }),
    stats: new Stats(),
    keyPauses: new KeyPauses(broadcast),
    knowledge: new KnowledgeIndexes(log),
    log,
    secrets,
    snapshot: () => snapshot,
  } satisfies Services;

  return {
    services,
    continuity,
    replace(next: Snapshot): void {
      snapshot = next;
    },
    close(): Promise<void> {
      services.port.close();
      services.keyPauses.close();
      services.knowledge.close();
      return close();
    },
  };
}
