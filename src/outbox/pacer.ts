import type { Channel, Conversation, Rate } from "../channel/channel.js";
import { SECOND_MS } from "../runtime/time.js";

const OVERALL = Symbol("overall");
const MIN_PRUNE_SIZE = 1000;

/** Keeps one account within its platform's send rates, allowing short bursts. */
export class Pacer {
  readonly #rates: NonNullable<Channel["rates"]>;
  /** For each limit, when it will have recovered from the sends booked so far. */
  readonly #restedAtMs = new Map<string | symbol, number>();
  #pruneAtSize = MIN_PRUNE_SIZE;

  constructor(rates: Channel["rates"] = {}) {
    this.#rates = rates;
  }

  /** Books a send in a chat, and returns how long to wait for it. */
  bookInChat({ id, kind }: Conversation, nowMs: number): number {
    return this.#book(id, kind === "direct" ? this.#rates.direct : this.#rates.group, nowMs);
  }

  /** Booked only once the chat's own wait is over, so that a slow chat uses up nothing of the others' share. */
  bookOverall(nowMs: number): number {
    return this.#book(OVERALL, this.#rates.overall, nowMs);
  }

  #book(key: string | symbol, rate: Rate | undefined, nowMs: number): number {
    if (!rate) return 0;
    this.#prune(nowMs);
    const intervalMs = SECOND_MS / rate.perSecond;
    const restedAtMs = Math.max(nowMs, this.#restedAtMs.get(key) ?? 0) + intervalMs;
    this.#restedAtMs.set(key, restedAtMs);
    return Math.max(0, restedAtMs - rate.burst * intervalMs - nowMs);
  }

  #prune(nowMs: number): void {
    if (this.#restedAtMs.size < this.#pruneAtSize) return;
    for (const [key, restedAtMs] of this.#restedAtMs) if (restedAtMs <= nowMs) this.#restedAtMs.delete(key);
    this.#pruneAtSize = Math.max(MIN_PRUNE_SIZE, 2 * this.#restedAtMs.size);
  }
}
