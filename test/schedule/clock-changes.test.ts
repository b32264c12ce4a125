import fc from "fast-check";
import { expect, test } from "vitest";
import { nextDueMs, readCron } from "../../src/base/timing.js";
import { DAY, HOUR, MINUTE } from "./clockwork.js";

// Between them they change at, up to and back to midnight, by half an hour and by two, and on both sides of the date line.
const ZONES = [
  "Europe/Berlin",
  "America/Nuuk",
  "America/Santiago",
  "America/Havana",
  "Africa/Cairo",
  "Australia/Lord_Howe",
  "Antarctica/Troll",
  "Pacific/Chatham",
];

const span = (from, to, step = 1) => Array.from({ length: (to - from) / step + 1 }, (_, i) => from + i * step);

/** For each change of a year, every minute of the two days around it, with what the zone's clock shows then. */
function changesIn(timeZone) {
  const format = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  const offsetAt = (atMs) => {
    const [, sign = "+", hours = 0, minutes = 0] = /GMT(?:([+-])(\d+):(\d+))?/.exec(format.format(atMs));
    return Number(`${sign}1`) * (hours * HOUR + minutes * MINUTE);
  };
  return span(Date.UTC(2025, 0, 1), Date.UTC(2025, 11, 31), DAY)
    .filter((dayMs) => offsetAt(dayMs) !== offsetAt(dayMs + DAY))
    .map((dayMs) => span(dayMs - DAY / 2, dayMs + 1.5 * DAY, MINUTE).map((atMs) => [atMs, atMs + offsetAt(atMs)]));
}

/** Watches the clock, and notes each minute in which it passes a time that it had not passed before. */
function expectedRuns([[, firstWallMs], ...ticks], { minute, hour, weekday }) {
  const matches = (wallMs) => {
    const wall = new Date(wallMs);
    return minute.has(wall.getUTCMinutes()) && hour.has(wall.getUTCHours()) && weekday.has(wall.getUTCDay());
  };
  const isHourly = span(0, 23).every(hour.has);
  let reachedMs = firstWallMs;
  return ticks.flatMap(([atMs, wallMs]) => {
    const passed = isHourly ? [wallMs] : span(reachedMs + MINUTE, wallMs, MINUTE);
    reachedMs = Math.max(reachedMs, wallMs);
    return passed.some(matches) ? atMs : [];
  });
}

const any = fc.constant({ text: "*", has: () => true });
const stepOf = (...steps) =>
  fc.constantFrom(...steps).map((step) => ({ text: `*/${step}`, has: (n) => n % step === 0 }));
const listOf = (...values) =>
  fc
    .subarray(values, { minLength: 1, maxLength: 3 })
    .map((list) => ({ text: list.join(), has: (n) => list.includes(n) }));

const patterns = fc.record({
  minute: fc.oneof(stepOf(20, 30), listOf(0, 15, 30, 45, 59)),
  hour: fc.oneof(any, stepOf(2, 3, 12), listOf(0, 1, 2, 3, 23)),
  weekday: fc.oneof(any, listOf(0, 4, 5, 6)),
});

test.each(ZONES)("in %s, a change of clocks neither drops nor doubles a run", (timeZone) => {
  const changes = changesIn(timeZone);
  expect(changes).toHaveLength(2);

  const holds = fc.property(patterns, fc.nat(), (pattern, seed) => {
    const timing = readCron(`${pattern.minute.text} ${pattern.hour.text} * * ${pattern.weekday.text}`, timeZone);
    for (const ticks of changes) {
      const runs = expectedRuns(ticks, pattern);
      // From each run, and from anywhere before the next, as after a restart.
      for (const [i, runMs] of runs.entries()) {
        const lastMs = runs[i - 1] ?? ticks[0][0];
        expect(nextDueMs(timing, lastMs)).toBe(runMs);
        expect(nextDueMs(timing, lastMs + (seed % (runMs - lastMs)))).toBe(runMs);
      }
      expect(nextDueMs(timing, runs.at(-1) ?? ticks[0][0])).toBeGreaterThan(ticks.at(-1)[0]);
    }
  });
  fc.assert(holds, { seed: 1, numRuns: 20 });
});
