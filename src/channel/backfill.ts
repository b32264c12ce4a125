import type { Store } from "../backend/backend.js";
import { NatterError } from "../errors.js";
import type { Intake } from "../intake/intake.js";
import type { Logger } from "../logging/logger.js";
import { OutageLog } from "../logging/outage.js";
import { backoffMs, DAY_MS, MINUTE_MS, pause, SECOND_MS, waitAtMost } from "../runtime/time.js";
import type { Account } from "./account.js";
import { type Cursor, placeOf, readCursors } from "./cursors.js";
import type { InboundMessage, Receipt } from "./messages.js";

const REACH_MS = DAY_MS;
const RETRY = { firstMs: SECOND_MS, maxMs: 5 * MINUTE_MS };
// A new message waits this long for those missed before it, and is still acknowledged within three seconds.
const ORDER_WAIT_MS = 1500;

interface Gap extends Cursor {
  /** Filled only once something is said there. */
  isDeferred: boolean;
  filling?: Promise<void>;
  /** What the latest new message in this conversation waited for. */
  waited?: Promise<void>;
  /** By session, the id of the latest new message that was accepted while this gap was open. */
  overtakers: Map<string, string>;
}

/** Answers what was said while the bot was away, on a platform that does not redeliver it. */
export class Backfill {
  readonly #account: Account;
  readonly #store: Store;
  readonly #intake: Intake;
  readonly #outage: OutageLog;
  readonly #signal: AbortSignal;
  readonly #gaps = new Map<string, Gap>();
  #opening: Promise<void> = Promise.resolve();

  constructor(
    account: Account,
    { store, intake, log }: { store: Store; intake: Intake; log: Logger },
    signal: AbortSignal,
  ) {
    this.#account = account;
    this.#store = store;
    this.#intake = intake;
    this.#outage = new OutageLog(log, "fetching missed messages");
    this.#signal = signal;
  }

  /** Notes where each conversation stands. Call it before new messages can arrive, as they move the cursors. */
  markGaps(maxThreads = Number.POSITIVE_INFINITY): Promise<void> {
    if (!this.#account.channel.fetchMissed) return this.#opening;
    this.#opening = readCursors(this.#store, this.#account.key).then((cursors) => {
      const quiet = new Set(cursors.filter(({ conversation }) => conversation.threadId).slice(maxThreads));
      const overtakers = new Map<string, string>();
      for (const cursor of cursors) {
        const place = placeOf(cursor.conversation);
        const gap = this.#gaps.get(place) ?? { ...cursor, overtakers, isDeferred: true };
        gap.isDeferred &&= quiet.has(cursor);
        this.#gaps.set(place, gap);
      }
    });
    return this.#opening;
  }

  /** One conversation at a time, to stay within the platform's limits. One that keeps failing holds up no other. */
  async fillGaps(): Promise<void> {
    for (const gap of [...this.#gaps.values()].filter(({ isDeferred }) => !isDeferred))
      await waitAtMost(ORDER_WAIT_MS, this.#fill(gap));
  }

  /** While a gap is open the cursor stays behind it, so that a crash cannot skip what is in it. */
  async receive(message: InboundMessage): Promise<Receipt> {
    if (!this.#account.channel.fetchMissed) return this.#intake(message);
    // In every gap, as a chat's history can hold the messages of its threads too.
    const onAccepted = (session: string) => {
      for (const { overtakers } of this.#gaps.values()) overtakers.set(session, message.id);
    };
    if (message.native) return this.#intake(message, { onAccepted });
    await this.#opening;

    const place = placeOf(message.conversation);
    const gap = this.#gaps.get(place);
    if (gap) {
      gap.waited ??= waitAtMost(ORDER_WAIT_MS, this.#fill(gap));
      await gap.waited;
    }
    return this.#intake(message, { movesCursor: !this.#gaps.has(place), onAccepted });
  }

  #fill(gap: Gap): Promise<void> {
    gap.filling ??= this.#keepFetching(gap).finally(() => this.#gaps.delete(placeOf(gap.conversation)));
    return gap.filling;
  }

  async #keepFetching({ conversation, afterId, overtakers }: Gap): Promise<void> {
    const signal = this.#signal;
    const sinceMs = Date.now() - REACH_MS;

    for (let failures = 1; !signal.aborted; failures += 1) {
      try {
        const missed = (await this.#account.channel.fetchMissed?.({ conversation, afterId, sinceMs, signal })) ?? [];
        const lateAt = (position: number) => (session: string) =>
          overtakers.has(session) && !missed.slice(0, position).some(({ id }) => id === overtakers.get(session));
        await Promise.all(missed.map((message, i) => this.#intake(message, { movesCursor: true, isLate: lateAt(i) })));
        return;
      } catch (error) {
        const known = error instanceof NatterError ? error : undefined;
        if (!signal.aborted && known?.retryAfterMs === undefined) this.#outage.failed(error);
        if (known && !known.retryable) return;
        await pause(known?.retryAfterMs ?? backoffMs(failures, RETRY), signal);
      }
    }
  }
}
