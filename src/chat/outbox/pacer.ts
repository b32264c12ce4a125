import { MINUTE_MS, SECOND_MS } from "../../base/time.js";
import type { Channel, Rate } from "../../core/channel/channel.js";
import { type Conversation, placeOf } from "../../core/channel/messages.js";

const OVERALL = Symbol("overall");
const DRAFTS = Symbol("drafts");
const TYPING = Symbol("typing");
// One chat's slow mode can ask for hours, which must not leave every other chat without typing.
const MAX_TYPING_HOLD_MS = MINUTE_MS;
const MIN_PRUNE_SIZE = 1000;

const holdOn = (key: string) => `held ${key}`;

/** Keeps one account within its platform's send rates, allowing short bursts. Times are `performance.now()`. */
export class Pacer {
  readonly #rates: NonNullable<Channel["rates"]>;
  readonly #countsTyping: boolean;
  /** For each limit, when it will have recovered from the sends booked so far. For each hold, when it ends. */
  readonly #restedAtMs = new Map<string | symbol, number>();
  #pruneAtSize = MIN_PRUNE_SIZE;

  constructor(rates: Channel["rates"] = {}, { pacesTyping = false }: Pick<Channel, "pacesTyping"> = {}) {
    this.#rates = rates;
    this.#countsTyping = !pacesTyping;
  }

  /** Books a send in a chat, and returns how long to wait for it. */
  bookInChat(conversation: Conversation, nowMs: number): number {
    const { key, rate } = this.#limitIn(conversation);
    return Math.max(this.#book(key, rate, nowMs), this.#restsForMs(holdOn(key), nowMs));
  }

  /** The platform has asked for a pause in a chat, which holds whether or not sends are paced. */
  hold(conversation: Conversation, pauseMs: number, nowMs: number): void {
    this.#prune(nowMs);
    const key = holdOn(this.#limitIn(conversation).key);
    this.#restedAtMs.set(key, nowMs + Math.max(pauseMs, this.#restsForMs(key, nowMs)));
  }

  /** Booked only once the chat's own wait is over, so that a slow chat uses up nothing of the others' share. */
  bookOverall(nowMs: number): number {
    return this.#book(OVERALL, this.#rates.overall, nowMs);
  }

  /** Books a preview only if it can go now and still leave room for a real message straight after it. */
  bookPreview(conversation: Conversation, nowMs: number): boolean {
    const inChat = this.#limitIn(conversation);
    if (this.#restsForMs(holdOn(inChat.key), nowMs) > 0) return false;

    const limits = [inChat, { key: OVERALL, rate: this.#rates.overall }, { key: DRAFTS, rate: this.#rates.drafts }];
    if (limits.some(({ key, rate }) => rate && this.#delayMs(key, rate, 2, nowMs) > 0)) return false;
    for (const { key, rate } of limits) this.#book(key, rate, nowMs);
    return true;
  }

  /** A platform does not say whether a pause is for one chat or for the whole account, so typing rests everywhere. */
  holdTyping(pauseMs: number, nowMs: number): void {
    const restMs = Math.max(Math.min(pauseMs, MAX_TYPING_HOLD_MS), this.#restsForMs(TYPING, nowMs));
    this.#restedAtMs.set(TYPING, nowMs + restMs);
  }

  /** How long until the account as a whole has room for typing. */
  typingDelayMs(nowMs: number): number {
    if (!this.#countsTyping) return 0;
    return Math.max(this.#restsForMs(TYPING, nowMs), this.#untilSpareMs(OVERALL, this.#rates.overall, nowMs));
  }

  /** Books typing only if it can go now, in its chat and overall. */
  bookTyping(conversation: Conversation, nowMs: number): boolean {
    const { key, rate } = this.#limitIn(conversation);
    if (this.#restsForMs(holdOn(key), nowMs) > 0) return false;
    if (!this.#countsTyping) return true;

    if (this.typingDelayMs(nowMs) > 0 || this.#untilSpareMs(key, rate, nowMs) > 0) return false;
    this.#book(key, rate, nowMs);
    this.bookOverall(nowMs);
    return true;
  }

  /** How long until a call leaves room for a real message straight after it, where the burst is large enough for both. */
  #untilSpareMs(key: string | symbol, rate: Rate | undefined, nowMs: number): number {
    return rate ? this.#delayMs(key, rate, Math.min(2, rate.burst), nowMs) : 0;
  }

  #limitIn(conversation: Conversation): { key: string; rate: Rate | undefined } {
    const { direct, group, thread } = this.#rates;
    if (thread && conversation.threadId !== undefined) return { key: placeOf(conversation), rate: thread };
    return { key: conversation.id, rate: conversation.kind === "direct" ? direct : group };
  }

  /** How long the last of that many sends would have to wait. */
  #delayMs(key: string | symbol, { perSecond, burst }: Rate, sends: number, nowMs: number): number {
    return Math.max(0, this.#restsForMs(key, nowMs) + ((sends - burst) * SECOND_MS) / perSecond);
  }

  #restsForMs(key: string | symbol, nowMs: number): number {
    return Math.max(0, (this.#restedAtMs.get(key) ?? 0) - nowMs);
  }

  #book(key: string | symbol, rate: Rate | undefined, nowMs: number): number {
    if (!rate) return 0;
    this.#prune(nowMs);
    const delayMs = this.#delayMs(key, rate, 1, nowMs);
    this.#restedAtMs.set(key, nowMs + this.#restsForMs(key, nowMs) + SECOND_MS / rate.perSecond);
    return delayMs;
  }

  #prune(nowMs: number): void {
    if (this.#restedAtMs.size < this.#pruneAtSize) return;
    for (const [key, restedAtMs] of this.#restedAtMs) if (restedAtMs <= nowMs) this.#restedAtMs.delete(key);
    this.#pruneAtSize = Math.max(MIN_PRUNE_SIZE, 2 * this.#restedAtMs.size);
  }
}
