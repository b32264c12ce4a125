import { NatterError } from "../errors.js";
import { type Logger, logFault } from "../logging/logger.js";
import { OutageLog } from "../logging/outage.js";
import { Sender } from "../outbox/sender.js";
import type { Parts } from "../parts.js";
import { untilAborted, withLinkedSignal } from "../runtime/abort.js";
import { backoffMs, pause, SECOND_MS, waitAtMost } from "../runtime/time.js";
import type { Account } from "./account.js";
import type { ChannelContext } from "./channel.js";
import { acquireLease, type Lease } from "./lease.js";

const RECONNECT = { firstMs: SECOND_MS, maxMs: 30 * SECOND_MS };
// A connection that fails sooner than this has not recovered.
const STABLE_MS = 10 * SECOND_MS;
const LAST_SENDS_MS = SECOND_MS;
const STOP_LIMIT_MS = 2 * SECOND_MS;

type Needs = Pick<Parts, "store" | "broadcast" | "shared" | "log">;

/** Keeps one account connected and sending, through failures, and while this process holds its lease. */
export class ChannelRunner {
  readonly #account: Account;
  readonly #parts: Needs;
  readonly #receive: ChannelContext["receive"];
  readonly #log: Logger;
  readonly #stopping = new AbortController();
  #sender: Sender | undefined;
  #lease: Lease | undefined;
  #isLeaving = false;
  #onFirstOutcome = () => {};

  /** Resolves once the first attempt has connected, failed, or found another process in charge. */
  readonly started = new Promise<void>((resolve) => {
    this.#onFirstOutcome = resolve;
  });
  /** Resolves after `stop`, or after a failure that only the operator can mend. */
  readonly ended: Promise<void>;

  constructor(account: Account, parts: Needs, receive: ChannelContext["receive"]) {
    this.#account = account;
    this.#parts = parts;
    this.#receive = receive;
    this.#log = parts.log.child({ channel: account.key });

    parts.broadcast.subscribe((event) => {
      if ("to" in event && event.to.account === account.key) this.#sender?.handle(event);
    });
    this.ended = this.#run()
      .catch((error) => {
        if (!this.#stopping.signal.aborted) logFault(this.#log, error, "running the channel");
      })
      .finally(this.#onFirstOutcome);
  }

  async sweep(): Promise<void> {
    await this.#sender?.sweep();
  }

  /** Gives what is in the outbox a moment to go out first. */
  async stop(flushLimitMs: number): Promise<void> {
    if (this.#sender) await waitAtMost(flushLimitMs, this.#sender.idle());
    // A send that is broken off would be repeated by the next process.
    this.#isLeaving = true;
    if (this.#sender) await waitAtMost(LAST_SENDS_MS, this.#sender.idle());
    this.#stopping.abort();
    await this.ended;
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    if (!this.#parts.shared) return withLinkedSignal([signal], (held) => this.#stayConnected(held));

    while (!signal.aborted) {
      let waited = false;
      const onWait = () => {
        if (!waited) this.#log.info("Another process holds this channel. Standing by to take over.");
        waited = true;
        this.#onFirstOutcome();
      };
      const lease = await acquireLease(this.#parts.store, this.#account.key, { signal, onWait });
      this.#lease = lease;
      try {
        await withLinkedSignal([signal, lease.lost], (held) => this.#stayConnected(held));
        if (!signal.aborted) this.#log.warn("Could not renew the lease on this channel, and disconnected.");
      } finally {
        await lease.release();
      }
    }
  }

  /** Returns when the signal aborts, and throws on a final failure. */
  async #stayConnected(signal: AbortSignal): Promise<void> {
    const outage = new OutageLog(this.#log, "receiving");
    let failures = 0;
    const onStable = () => {
      failures = 0;
      outage.recovered();
    };

    try {
      while (!signal.aborted) {
        const error = await this.#connectOnce(signal, onStable);
        if (signal.aborted) return;
        if (error instanceof NatterError && !error.retryable) throw error;

        outage.failed(error);
        this.#onFirstOutcome();
        failures += 1;
        await pause((error instanceof NatterError && error.retryAfterMs) || backoffMs(failures, RECONNECT), signal);
      }
    } finally {
      this.#sender = undefined;
    }
  }

  /** Resolves with whatever ended the connection. */
  async #connectOnce(signal: AbortSignal, onStable: () => void): Promise<unknown> {
    const { channel } = this.#account;
    let fail: ChannelContext["fail"] = () => {};
    const failure = new Promise((resolve) => {
      fail = resolve;
    });
    let stable: NodeJS.Timeout | undefined;

    try {
      await untilAborted(signal, channel.start({ receive: this.#receive, fail, log: this.#log }));
      stable = setTimeout(onStable, STABLE_MS);
      await this.#startSending(signal);
      this.#onFirstOutcome();
      return await untilAborted(signal, failure);
    } catch (error) {
      return error;
    } finally {
      clearTimeout(stable);
      await waitAtMost(STOP_LIMIT_MS, (async () => channel.stop?.())());
    }
  }

  /** The sender outlives reconnections: trouble with receiving need not hold up replies. */
  async #startSending(signal: AbortSignal): Promise<void> {
    if (this.#sender) return;
    this.#log.info("Connected.");
    const maySend = () => !this.#isLeaving && this.#lease?.isHeld() !== false;
    this.#sender = new Sender(this.#account, { store: this.#parts.store, log: this.#log, maySend }, signal);
    await untilAborted(signal, this.#sender.sweep());
  }
}
