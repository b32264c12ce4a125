import { backoffMs } from "../../../base/backoff.js";
import { MINUTE_MS, SECOND_MS } from "../../../base/time.js";
import type { ModelFailure } from "../../../core/provider/failure.js";
import type { Model } from "../../../core/provider/provider.js";
import { type KeyPauses, MAX_RETRY_AFTER_MS } from "../../key-pauses.js";

const USUAL_TRIES = 4;
/** Ends a request that fails again and again while the key serves others. */
const MAX_ATTEMPTS = 16;
// Otherwise a server that hangs would use up the turn's time, and no fallback would get its chance.
const MAX_BEFORE_FALLBACK_MS = 2 * MINUTE_MS;
const BACKOFF = { firstMs: 500, maxMs: 8 * SECOND_MS };

/** One key, as one call has found it. Times are `performance.now()`. */
interface Key {
  apiKey: string | undefined;
  /** What `KeyPauses` knows it by. */
  name: string;
  /** Those of this call's own requests, and of requests that it waited behind. */
  failures: number;
  attempts: number;
  paidAttempts: number;
  readyAtMs: number;
  failingSinceMs?: number;
  lastFailure?: ModelFailure;
}

/** Whose request failed: this call's, before or after the model began work, or one that this call waited behind. */
export type FailedRequest = "refused" | "paid" | "another";

type Retry = { kind: "again"; delayMs: number } | { kind: "give_up"; failure: ModelFailure };

export function isRefusedKey({ kind }: ModelFailure): boolean {
  return kind === "bad_credentials" || kind === "no_credit";
}

export function isShortOutage({ isOutage, retryAfterMs = 0 }: ModelFailure): boolean {
  return isOutage && retryAfterMs <= MAX_RETRY_AFTER_MS;
}

/** Decides, within one call to one model, which key the next attempt uses and how long it waits. */
export class Keys {
  #current: Key;
  /** Those not given up, in the configured order. */
  #usable: Key[];
  /** Why a key that will work again was given up. */
  #rateLimit: ModelFailure | undefined;
  readonly #pauses: KeyPauses;
  /** Whether to give up without waiting out an outage, as when there is a fallback. */
  readonly #isBrief: boolean;
  readonly #startedAtMs = performance.now();

  constructor({ ref, endpoint }: Model, { pauses, isBrief }: { pauses: KeyPauses; isBrief: boolean }) {
    const untried = (apiKey: string | undefined, position: number): Key => {
      return { apiKey, name: `${ref} ${position}`, failures: 0, attempts: 0, paidAttempts: 0, readyAtMs: 0 };
    };
    const first = untried(endpoint.apiKeys[0], 0);
    this.#pauses = pauses;
    this.#isBrief = isBrief;
    this.#usable = [first, ...endpoint.apiKeys.map(untried).slice(1)];
    this.#current = this.#soonest(this.#startedAtMs) ?? first;
  }

  get current(): Readonly<Pick<Key, "apiKey" | "name">> {
    return this.#current;
  }

  /** Once a fallback is due, only a key that has not been tried gets its chance. */
  afterFailure(failure: ModelFailure, request: FailedRequest): Retry {
    const nowMs = performance.now();
    const key = this.#current;
    const isFallbackDue = this.#isBrief && nowMs - this.#startedAtMs > MAX_BEFORE_FALLBACK_MS;
    key.failures += 1;
    if (request !== "another") key.attempts += 1;
    if (request === "paid") key.paidAttempts += 1;
    key.failingSinceMs ??= nowMs;
    key.lastFailure = failure;
    // A call that only waited has no backoff of its own, and goes straight back to its place in the line.
    const delayMs = request === "another" ? 0 : retryDelayMs(failure, key.attempts);
    key.readyAtMs = nowMs + delayMs;

    const isWorthWaiting = this.#isWorthWaiting(failure, nowMs - key.failingSinceMs);
    const isRateLimited = failure.kind === "rate_limited";
    if (!isRateLimited && !isRefusedKey(failure)) {
      return isWorthWaiting && !isFallbackDue ? { kind: "again", delayMs } : { kind: "give_up", failure };
    }
    if (!isWorthWaiting) this.#usable = this.#usable.filter((other) => other !== key);
    if (!isWorthWaiting && isRateLimited) this.#rateLimit = failure;

    const next = this.#soonest(nowMs);
    if (!next) return { kind: "give_up", failure: this.#rateLimit ?? failure };
    if (isFallbackDue && next.lastFailure) return { kind: "give_up", failure: next.lastFailure };

    this.#current = next;
    return { kind: "again", delayMs: Math.max(0, next.readyAtMs - nowMs) };
  }

  #isWorthWaiting({ retryable, isOutage, retryAfterMs = 0 }: ModelFailure, failingForMs: number): boolean {
    const { name, failures, attempts, paidAttempts } = this.#current;
    if (!retryable || retryAfterMs > MAX_RETRY_AFTER_MS || paidAttempts >= USUAL_TRIES) return false;
    if (!isOutage) return attempts < USUAL_TRIES;
    if (failures < USUAL_TRIES) return true;
    const outageMs = Math.min(failingForMs, this.#pauses.sinceServedMs(name));
    return !this.#isBrief && outageMs < this.#pauses.outageLimitMs && attempts < MAX_ATTEMPTS;
  }

  #soonest(nowMs: number): Key | undefined {
    const waitMs = ({ name, readyAtMs }: Key) => Math.max(readyAtMs - nowMs, this.#pauses.pauseLeftMs(name));
    return this.#usable.toSorted((a, b) => waitMs(a) - waitMs(b))[0];
  }
}

/** A provider that keeps asking for a short wait, and keeps refusing, gets growing ones. */
function retryDelayMs({ retryAfterMs }: ModelFailure, attempts: number): number {
  const growingMs = backoffMs(attempts, BACKOFF);
  if (retryAfterMs === undefined) return growingMs;
  return attempts < USUAL_TRIES ? retryAfterMs : Math.max(retryAfterMs, growingMs);
}
