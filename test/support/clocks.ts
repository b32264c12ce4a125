import { onTestFinished, vi } from "vitest";
import { RedisClock } from "../../src/storage/redis/clock.js";
import { Clock } from "../../src/testing/clock.js";

const wall = new Clock();

/** Sets this process's wall clock forward or back until the test ends. No time passes, and Redis's clock stays right. */
export function shiftWallClock(byMs) {
  wall.set(Date.now() + byMs);
  onTestFinished(() => wall.release());
}

/** Sets the wall clock and the store's, on either backend, as this process sees them. */
export function shiftStoreClock(byMs) {
  shiftWallClock(byMs);
  const now = vi.spyOn(RedisClock.prototype, "now").mockImplementation(() => Date.now());
  onTestFinished(() => now.mockRestore());
}

/** Lets time pass on every clock that this process reads. Timers stay real. */
export function skipAhead(durationMs) {
  shiftStoreClock(durationMs);
  const before = performance.now;
  performance.now = () => before.call(performance) + durationMs;
  onTestFinished(() => {
    performance.now = before;
  });
}
