import { logFault } from "../base/logging/logger.js";
import { pause, SECOND_MS, waitAtMost } from "../base/time.js";
import { ChannelRunner } from "../chat/connection/runner.js";
import { startUpkeep } from "../chat/people/upkeep.js";
import { runOwnJobs } from "../chat/schedule/own-jobs.js";
import { startScheduling } from "../chat/schedule/scheduler.js";
import type { Services } from "../chat/services.js";
import { Drainer } from "../chat/turn/drain/drainer.js";
import { type Account, WEB } from "../core/channel/account.js";
import type { HttpHandler } from "../core/channel/channel.js";
import type { GatewaySettings } from "../server/config.js";
import type { Gateway } from "../server/gateway.js";
import type { Port } from "../server/http/port.js";
import { hooksAndHealth } from "../server/http/site.js";
import { pendingSessions, SCRIPTS_ACCOUNT } from "../state/sessions/inbox.js";
import { keepPricesFresh } from "./price-refresh.js";

// Sweeps only catch what a crash or another process left, so they need not be frequent.
const OUTBOX_SWEEP_MS = 3 * SECOND_MS;
const OUTBOX_SWEEPS_PER_INBOX_SWEEP = 5;

// Together these stay inside the ten seconds that Docker waits before it kills.
const FINISH_TURNS_MS = 4 * SECOND_MS;
const SUSPEND_TURNS_MS = SECOND_MS;
const FLUSH_OUTBOX_MS = SECOND_MS;

// The gateway comes after the channels, but a platform that is slow to answer must not keep it shut.
const CHANNELS_FIRST_MS = 2 * SECOND_MS;

export const ROLES = ["all", "channels", "worker"] as const;

/** A `channels` process receives and sends, a `worker` runs turns, and `all` does both. */
export type Role = (typeof ROLES)[number];

export interface Running {
  /** Resolves once every channel has made its first attempt to connect, and the gateway to listen. */
  started: Promise<unknown>;
  /** Resolves once every channel has ended, whether stopped or failed for good. A worker has none to end. */
  channelsEnded?: Promise<unknown>;
  link(): string | undefined;
  /** Replaces the gateway's tokens, if there is a gateway. */
  setTokens(auth: GatewaySettings["auth"]): Promise<void>;
  /** Looks up a new snapshot's prices and reads its knowledge folders, ahead of the first turn. */
  warmUp(): void;
  /** Answers webhooks, hooks and the health checks, for another app's server. */
  fetch: HttpHandler;
  stop(graceMs?: number): Promise<void>;
}

interface RunOptions {
  role: Role;
  /** The accounts that this process connects, or whose turns it runs. */
  accounts: readonly Account[];
  /** Left out, only webhooks and hooks are served. */
  gateway?: GatewaySettings;
  /** Whether the port is opened for the configured hooks. */
  listensForHooks: boolean;
  /** Runs only the jobs of its own accounts, and no heartbeat. */
  ownWorkOnly: boolean;
}

/** Starts what the role calls for: turns and schedules, the channels, and then the gateway. */
export function run(services: Services & { port: Port }, options: RunOptions): Running {
  const { role, accounts, gateway: settings, listensForHooks, ownWorkOnly } = options;
  const { port, log } = services;
  // Only this process's own accounts: a chat in the terminal must not answer a stopped server's backlog.
  const web = settings ? services.snapshot().accounts.filter(({ channelId }) => channelId === WEB) : [];
  const ownKeys = [...accounts, ...web].map(({ key }) => key);
  const sweptKeys = settings && !ownWorkOnly ? [...ownKeys, SCRIPTS_ACCOUNT] : ownKeys;

  const worker = role === "channels" ? undefined : runTurns(services);
  const scheduler = worker && (ownWorkOnly ? runOwnJobs(services, ownKeys) : startScheduling(services));
  const upkeep = worker && startUpkeep(services, { expires: !ownWorkOnly });
  const channels = role === "worker" ? undefined : runChannels(services, accounts, sweptKeys);
  if (!channels) log.info("Ready for turns.");

  const stopping = new AbortController();
  const site = hooksAndHealth(services, () => stopping.signal.aborted);
  const hooks = listensForHooks ? site.hooks : undefined;

  let gateway: Gateway | undefined;
  async function serve(settings: GatewaySettings): Promise<void> {
    if (channels) await waitAtMost(CHANNELS_FIRST_MS, channels.started);
    const { openGateway } = await import("../server/gateway.js");
    gateway = await openGateway(services, { settings, port, hooks, hasApi: role !== "worker" });
  }
  async function serveHooksAlone(): Promise<void> {
    if (!hooks || Object.keys(services.snapshot().config.hooks).length === 0) return;
    await port.serve({
      ...site,
      upgrade: async (_, socket) => socket.destroy(),
      onAddress: (url) => log.info(`The hooks are at ${url}/hooks/.`),
    });
  }
  const serving = settings ? serve(settings) : serveHooksAlone();
  const served = serving.catch((error) => logFault(log, error, "opening the gateway"));

  const started = Promise.all([channels?.started, served]);
  let pricing: AbortController | undefined;
  function warmUp(): void {
    if (!worker || stopping.signal.aborted) return;
    pricing?.abort();
    pricing = new AbortController();
    void keepPricesFresh(services, pricing.signal);
    void services.knowledge.prepare(services.snapshot().agents.byId.values());
  }
  void started.then(warmUp);

  return {
    started,
    channelsEnded: accounts.length > 0 ? channels?.ended : undefined,
    link: () => gateway?.link(),
    setTokens: (auth) => served.then(() => gateway?.setTokens(auth)),
    warmUp,
    fetch: port.fetchWith(() => site),

    // The channels go last: what arrives in the meantime is stored, for another worker or the next start.
    async stop(graceMs) {
      stopping.abort();
      pricing?.abort();
      gateway?.drain();
      await worker?.stop(graceMs, Promise.all([scheduler?.close(), upkeep?.close()]));
      await channels?.stop();
      await served;
      // Also if it failed to open, which may have been after it took the port.
      await (gateway ? gateway.close() : port.stopServing());
    },
  };
}

export function runTurns(services: Services) {
  const { maxConcurrent } = services.snapshot().config.agents.defaults;
  const drainer = new Drainer(services, maxConcurrent);
  const worker = services.queue.work((session) => drainer.drain(session), maxConcurrent);

  return {
    /** `alongside` gets the same time to end. */
    async stop(graceMs = FINISH_TURNS_MS, alongside?: Promise<unknown>) {
      const turnsEnded = Promise.all([worker.close(), alongside]);
      drainer.finishUp();
      await waitAtMost(graceMs, turnsEnded);
      drainer.suspend();
      await waitAtMost(SUSPEND_TURNS_MS, turnsEnded);
    },
  };
}

function runChannels(services: Services, accounts: readonly Account[], sweptKeys: readonly string[]) {
  const runners = accounts.map((account) => new ChannelRunner(account, services));
  const stopping = new AbortController();
  void keepSweeping(services, sweptKeys, runners, stopping.signal);

  return {
    started: Promise.all(runners.map(({ started }) => started)),
    ended: Promise.all(runners.map(({ ended }) => ended)),
    async stop() {
      stopping.abort();
      await Promise.all(runners.map((runner) => runner.stop(FLUSH_OUTBOX_MS)));
    },
  };
}

async function keepSweeping(
  { store, queue, log }: Pick<Services, "store" | "queue" | "log">,
  accountKeys: readonly string[],
  runners: readonly ChannelRunner[],
  signal: AbortSignal,
): Promise<void> {
  for (let round = 0; !signal.aborted; round += 1) {
    try {
      for (const runner of runners) await runner.sweep();
      for (const key of round % OUTBOX_SWEEPS_PER_INBOX_SWEEP === 0 ? accountKeys : []) {
        // One at a time: thousands at once would hold up every reply behind them.
        for (const session of await pendingSessions(store, key)) await queue.wake(session);
      }
    } catch (error) {
      if (!signal.aborted) logFault(log, error, "looking for unfinished work");
    }
    await pause(OUTBOX_SWEEP_MS, signal);
  }
}
