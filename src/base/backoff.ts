// The browser client uses this too, so it imports nothing.

export interface Backoff {
  firstMs: number;
  maxMs: number;
}

/** Doubles with each failure. The jitter keeps many waiters from returning at the same instant. */
export function backoffMs(failures: number, { firstMs, maxMs }: Backoff): number {
  return Math.min(maxMs, firstMs * 2 ** (failures - 1)) * (0.8 + 0.2 * Math.random());
}
