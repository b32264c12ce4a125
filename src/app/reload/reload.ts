import { probeSandbox, requireSandbox } from "../../agent/tools/run/probe.js";
import { messageOf } from "../../base/errors.js";
import { SECOND_MS, waitAtMost } from "../../base/time.js";
import type { Services, Snapshot } from "../../chat/services.js";
import { type Account, toAccount } from "../../core/channel/account.js";
import type { Channel } from "../../core/channel/channel.js";
import { CATALOG_IDS } from "../../core/provider/prices.js";
import { loadCached, wantedFrom } from "../../state/caches/prices.js";
import { removeDeadNotes, type Unapplied } from "../../state/files/unapplied.js";
import type { Running } from "../running.js";
import { snapshotOf } from "../services.js";
import { strayNames } from "../setup/channel-faults.js";
import type { Reread, Source } from "../setup/load.js";
import { secretValuesOf } from "../setup/secrets.js";
import { createWorkspaces } from "../setup/workspaces.js";
import { reloadReporter } from "./report.js";
import { editsOf } from "./watch.js";

/** Processes do not reload at the same moment, so for this long another may still admit messages by the old rules. */
const OTHERS_FOLLOW_MS = 5 * SECOND_MS;
/** Storage may be down, and an edit must hold all the same. */
const PRICES_LIMIT_MS = SECOND_MS / 2;

interface Reloading {
  source: Source;
  runsTurns: boolean;
  /** Puts a snapshot in force. */
  replace(snapshot: Snapshot): void;
  setTokens: Running["setTokens"];
}

/** Applies each edit of the configuration, whole or not at all, until it is stopped. */
export function followConfig(services: Services, { source, runsTurns, replace, setTokens }: Reloading) {
  const { store, secrets, log } = services;
  const stopping = new AbortController();
  const reporter = reloadReporter(services);
  let inForce = source.config;
  let restartFor: string[] = [];

  async function apply({ setup, channels }: Reread): Promise<void> {
    secrets.add(...secretValuesOf(setup, channels));
    const { sandbox } = setup.config.tools;
    if (runsTurns) requireSandbox(sandbox, await probeSandbox(sandbox, setup.env));
    createWorkspaces(setup);
    // Without the catalogs' prices, the first turns would be charged at the bundled ones.
    const prices = CATALOG_IDS.map((catalog) => loadCached(store, wantedFrom(catalog, setup)));
    await waitAtMost(PRICES_LIMIT_MS, Promise.allSettled(prices));

    await setTokens(setup.config.gateway.auth);
    const accounts = withSettingsOf(channels, services.snapshot().accounts);
    replace(snapshotOf(setup, accounts, store.now() + OTHERS_FOLLOW_MS));
    inForce = setup.config;
    for (const warning of strayNames(setup.config, channels)) log.warn(warning);
  }

  async function follow(): Promise<void> {
    for await (const { isOutdated } of editsOf(source.files, source.stamp, stopping.signal)) {
      let fault: Unapplied["fault"];
      try {
        const next = await source.reread(inForce);
        if (isOutdated()) continue;
        await apply(next);
        restartFor = next.restartFor;
      } catch (error) {
        if (isOutdated()) continue;
        fault = secrets.mask(messageOf(error));
      }
      await reporter.report({ restartFor, fault });
    }
  }

  removeDeadNotes(services.stateDir);
  const ended = follow();
  return {
    async stop(): Promise<void> {
      stopping.abort();
      await ended;
      await reporter.close();
    },
  };
}

/** Each account keeps its connection. One that the file no longer has keeps its settings too, until the restart. */
function withSettingsOf(channels: readonly Channel[], accounts: readonly Account[]): Account[] {
  const written = new Map(channels.map(toAccount).map((account) => [account.key, account]));
  return accounts.map((account) => ({
    ...(written.get(account.key) ?? account),
    channel: account.channel,
    paced: account.paced,
  }));
}
