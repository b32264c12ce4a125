import { untilAborted, withLinkedSignal } from "../../base/abort.js";
import { messageOf } from "../../base/errors.js";
import { type Logger, logFault } from "../../base/logging/logger.js";
import { OutageLog } from "../../base/logging/outage.js";
import { isFinal, retryDelayMs } from "../../base/retry.js";
import { pause, SECOND_MS, waitAtMost } from "../../base/time.js";
import type { Account } from "../../core/channel/account.js";
import type { ChannelContext } from "../../core/channel/channel.js";
import { channelStorage } from "../../state/plugins/storage.js";
import { acquireLease, type Lease } from "../../storage/lease.js";
import { parseCommand } from "../commands/parse.js";
import { buildMenu } from "../directives/menu.js";
import { ChatterKeeper } from "../intake/chatter.js";
import { createIntake, type Intake } from "../intake/intake.js";
import { LastSaid } from "../outbox/last-said.js";
import { OutboxSender } from "../outbox/sender.js";
import { partsOf, type Services } from "../services.js";
import type { ChannelState } from "../stats.js";
import { Backfill } from "./backfill.js";

const RECONNECT = { firstMs: SECOND_MS, maxMs: 30 * SECOND_MS };
// A connection that fails sooner than this has not recovered.
const STABLE_MS = 10 * SECOND_MS;
const LAST_SEND_LIMIT_MS = SECOND_MS;
const STOP_LIMIT_MS = SECOND_MS;

/** Keeps one account connected and sending, through failures, and while this process holds its lease. */
export class ChannelRunner {
  readonly #account: Account;
  readonly #services: Services;
  readonly #chatter: ChatterKeeper;
  readonly #intake: Intake;
  readonly #lastSaid = new LastSaid();
  readonly #log: Logger;
  readonly #stopping = new AbortController();
  #sender: OutboxSender | undefined;
  #lease: Lease | undefined;
  #onFirstOutcome = () => {};

  /** Resolves once the first attempt has connected, failed, or found another process in charge. */
  readonly started = new Promise<void>((resolve) => {
    this.#onFirstOutcome = resolve;
  });
  /** Resolves after `stop`, or after a failure that only the operator can mend. */
  readonly ended: Promise<void>;

  constructor(account: Account, services: Services) {
    this.#account = account;
    this.#services = services;
    this.#chatter = new ChatterKeeper(account.key, services);
    this.#intake = createIntake(() => partsOf(services), account, this.#chatter);
    this.#log = services.log.child({ channel: account.key });

    const unsubscribe = services.broadcast.subscribe((event) => {
      if ("to" in event && event.to.account === account.key) this.#sender?.handle(event);
    });
    this.#report("connecting");
    this.ended = this.#run()
      .catch((error) => {
        if (this.#stopping.signal.aborted) return;
        logFault(this.#log, error, "running the channel");
        this.#report("failed", error);
      })
      .finally(() => {
        unsubscribe();
        this.#onFirstOutcome();
      });
  }

  async sweep(): Promise<void> {
    await this.#sender?.sweep();
  }

  /** Gives what is in the outbox a moment to go out first. */
  async stop(flushLimitMs: number): Promise<void> {
    if (this.#sender) await waitAtMost(flushLimitMs, this.#sender.idle());
    if (this.#sender) await waitAtMost(LAST_SEND_LIMIT_MS, this.#sender.finish());
    this.#stopping.abort();
    await this.ended;
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    if (!this.#services.shared) return withLinkedSignal([signal], (_, held) => this.#stayConnected(held));

    while (!signal.aborted) {
      let waited = false;
      const onWait = () => {
        if (!waited) this.#log.info("Another process holds this channel. Standing by to take over.");
        waited = true;
        this.#report("standby");
        this.#onFirstOutcome();
      };
      const lease = await acquireLease(this.#services.store, this.#account.key, { signal, onWait });
      this.#lease = lease;
      try {
        await withLinkedSignal([signal, lease.lost], (_, held) => this.#stayConnected(held));
        if (!signal.aborted) this.#log.warn("Could not renew the lease on this channel, and disconnected.");
      } finally {
        await lease.release();
      }
    }
  }

  /** Returns when the signal aborts, and throws on a final failure. */
  async #stayConnected(held: AbortController): Promise<void> {
    const { signal } = held;
    const outage = new OutageLog(this.#log, "receiving");
    const { store } = this.#services;
    const snapshot = () => this.#services.snapshot();
    const backfill = new Backfill(
      this.#account,
      { store, snapshot, intake: this.#intake.receive, log: this.#log },
      signal,
    );
    let failures = 0;
    const onStable = () => {
      failures = 0;
      outage.recovered();
    };

    try {
      while (!signal.aborted) {
        const error = await this.#connectOnce(backfill, signal, onStable);
        if (signal.aborted) return;
        if (isFinal(error)) throw error;

        outage.failed(error);
        this.#report("retrying", error);
        this.#onFirstOutcome();
        failures += 1;
        await pause(retryDelayMs(error, failures, RECONNECT), signal);
      }
    } finally {
      held.abort();
      this.#sender = undefined;
      await waitAtMost(STOP_LIMIT_MS, Promise.all([backfill.close(), this.#chatter.flush()]));
    }
  }

  /** Resolves with whatever ended the connection. */
  async #connectOnce(backfill: Backfill, signal: AbortSignal, onStable: () => void): Promise<unknown> {
    const { channel, channelId } = this.#account;
    const { port } = this.#services;
    let fail: ChannelContext["fail"] = () => {};
    const failure = new Promise((resolve) => {
      fail = resolve;
    });
    const context: ChannelContext = {
      fail,
      log: this.#log,
      storage: channelStorage(this.#services.store, this.#account),
      menu: buildMenu(partsOf(this.#services), channelId),
      receive: (message) => {
        this.#lastSaid.received(message);
        return backfill.receive(message);
      },
      forget: this.#intake.forget,
      rate: this.#intake.rate,
      catchUp: ({ maxThreads } = {}) => void backfill.markGaps(maxThreads).then(() => backfill.fillGaps(), fail),
      serveWebhook: (handle) => port.addWebhook(this.#account, handle),
    };
    let stable: NodeJS.Timeout | undefined;

    try {
      await untilAborted(signal, backfill.markGaps());
      await untilAborted(signal, channel.start(context));
      this.#report("connected");
      stable = setTimeout(onStable, STABLE_MS);
      await this.#startSending(signal);
      this.#onFirstOutcome();
      void backfill.fillGaps();
      return await untilAborted(signal, failure);
    } catch (error) {
      return error;
    } finally {
      clearTimeout(stable);
      await waitAtMost(STOP_LIMIT_MS, (async () => channel.stop?.())());
      await port.removeWebhook(this.#account);
    }
  }

  #report(state: ChannelState["state"], error?: unknown): void {
    const { store, stats, secrets } = this.#services;
    const before = stats.channels.get(this.#account.key);
    const sinceMs = before?.state === state ? before.sinceMs : store.now();
    const reason = error === undefined ? undefined : secrets.mask(messageOf(error));
    stats.channels.set(this.#account.key, { state, sinceMs, reason });
  }

  /** The sender outlives reconnections: trouble with receiving need not hold up replies. */
  async #startSending(signal: AbortSignal): Promise<void> {
    if (this.#sender) return;
    const { registry } = this.#services;
    this.#sender = await untilAborted(
      signal,
      OutboxSender.open(
        this.#account,
        {
          store: this.#services.store,
          stateDir: this.#services.stateDir,
          lastSaid: this.#lastSaid,
          catalog: registry.catalog,
          log: this.#log,
          stats: this.#services.stats,
          isCommandName: (name) =>
            Boolean(registry.findDirective(name) ?? parseCommand(`/${name}`, registry.commands, {})),
          maySend: () => this.#lease?.isHeld() ?? true,
        },
        signal,
      ),
    );
    this.#log.info("Connected.");
    await untilAborted(signal, this.#sender.sweep());
  }
}
