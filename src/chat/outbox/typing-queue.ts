import { SECOND_MS } from "../../base/time.js";
import { type Conversation, placeOf } from "../../core/channel/messages.js";
import type { Pacer } from "./pacer.js";

// A little longer than a running turn takes to ask again. An older request may be from a turn that has ended.
const REQUEST_LIFE_MS = 5 * SECOND_MS;

interface TypingRequest {
  conversation: Conversation;
  expiresAtMs: number;
  served: Promise<boolean>;
  settle(wasServed: boolean): void;
}

/**
 * Chats that wait for room in the account's rate to show typing. Urgent ones go first, and otherwise the order is that
 * of asking, so each chat has its turn however many there are.
 */
export class TypingQueue {
  readonly #pacer: Pacer;
  readonly #show: (conversation: Conversation) => void;
  readonly #urgent = new Map<string, TypingRequest>();
  readonly #ordinary = new Map<string, TypingRequest>();
  #timer: NodeJS.Timeout | undefined;

  constructor(pacer: Pacer, show: (conversation: Conversation) => void) {
    this.#pacer = pacer;
    this.#show = show;
  }

  get hasUrgent(): boolean {
    return this.#urgent.size > 0;
  }

  /** Resolves with `false` if no room came in time. A chat that asks again keeps its position in the queue. */
  add(conversation: Conversation, { isUrgent = false } = {}): Promise<boolean> {
    const line = isUrgent ? this.#urgent : this.#ordinary;
    const request = line.get(placeOf(conversation)) ?? requestFor(conversation);
    request.expiresAtMs = performance.now() + REQUEST_LIFE_MS;
    line.set(placeOf(conversation), request);
    if (!this.#timer) this.#serve();
    return request.served;
  }

  remove(conversation: Conversation): void {
    for (const line of [this.#urgent, this.#ordinary]) {
      line.get(placeOf(conversation))?.settle(false);
      line.delete(placeOf(conversation));
    }
  }

  clear(): void {
    for (const { conversation } of [...this.#urgent.values(), ...this.#ordinary.values()]) this.remove(conversation);
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #serve(): void {
    this.#timer = undefined;
    for (const line of [this.#urgent, this.#ordinary]) {
      for (const [key, { conversation, expiresAtMs, settle }] of line) {
        const nowMs = performance.now();
        const isCurrent = nowMs < expiresAtMs;
        const delayMs = isCurrent ? this.#pacer.typingDelayMs(nowMs) : 0;
        if (delayMs > 0) {
          this.#timer = setTimeout(() => this.#serve(), Math.ceil(Math.min(delayMs, expiresAtMs - nowMs)));
          return;
        }
        line.delete(key);
        if (isCurrent) this.#show(conversation);
        settle(isCurrent);
      }
    }
  }
}

function requestFor(conversation: Conversation): TypingRequest {
  let settle: TypingRequest["settle"] = () => {};
  const served = new Promise<boolean>((resolve) => {
    settle = resolve;
  });
  return { conversation, expiresAtMs: 0, served, settle };
}
