import { createRequire } from "node:module";
import type { Cron } from "croner";
import { isDuration, readDuration, refuseTime } from "./duration.js";
import { messageOf } from "./errors.js";
import { clipLine } from "./text.js";
import { DAY_MS, localTime, MINUTE_MS } from "./time.js";

export type Timing =
  | { kind: "once"; atMs: number }
  | { kind: "every"; everyMs: number }
  | { kind: "cron"; cron: string; timeZone: string };

const DATE_TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?$/;
// Enough to cover every time of day of a pattern that runs no more than four times an hour.
const GAP_SAMPLES = 100;
// Enough to list every value of every field.
const MAX_CRON_CHARS = 1000;

export function readCron(cron: string, timeZone: string): Timing {
  const advice = 'Write minute, hour, day, month and weekday, as in "0 9 * * 1-5".';
  if (cron.length > MAX_CRON_CHARS) refuseTime(cron, `is over ${MAX_CRON_CHARS} characters. ${advice}`);
  // Croner would take it for a date.
  if (cron.includes(":")) refuseTime(cron, `is not cron text. ${advice}`);

  let first: Date | null;
  try {
    first = parse(cron, timeZone).nextRun();
  } catch (error) {
    refuseTime(cron, `is not cron text (${clipLine(messageOf(error).replace("CronPattern: ", ""), 200)}). ${advice}`);
  }
  return first ? { kind: "cron", cron, timeZone } : refuseTime(cron, "names a time that never comes.");
}

/** Reads a date and time on the zone's wall clock, one with its own offset, or a delay such as `20m`. */
export function readMoment(written: string, timeZone: string, nowMs: number): number {
  const text = written.trim();
  if (/[dhms]$/i.test(text) && isDuration(text)) return nowMs + readDuration(text);
  if (!DATE_TIME.test(text)) refuseTime(text, "is not a time. Write it like 2030-01-31T09:00, or as a delay like 20m.");

  let moment: Date | null;
  try {
    moment = parse(text.replace(" ", "T"), timeZone).nextRun(new Date(nowMs));
  } catch {
    refuseTime(text, "is not a date and time that exists.");
  }
  return moment?.getTime() ?? refuseTime(text, `has passed. It is now ${localTime(nowMs, timeZone)} in ${timeZone}.`);
}

/**
 * The first time after `nowMs`, for a schedule that was last due (or was made) at `lastDueMs`.
 * Whatever was missed in between is passed over, and an interval keeps its phase.
 */
export function nextDueMs(timing: Timing, nowMs: number, lastDueMs = nowMs): number | undefined {
  switch (timing.kind) {
    case "once":
      return timing.atMs > nowMs ? timing.atMs : undefined;
    case "every":
      return nowMs + timing.everyMs - ((nowMs - lastDueMs) % timing.everyMs);
    case "cron":
      return nextByCron(timing.cron, timing.timeZone, nowMs);
  }
}

/**
 * What runs in every hour keeps its pace when the clocks change. Any other time runs once, when the clock first reaches
 * it. Croner's own rules would drop or double a run of "0 0-23/2 * * *", and drop a skipped time just before midnight.
 */
function nextByCron(cron: string, timeZone: string, nowMs: number): number | undefined {
  const isHourly = new (croner().CronPattern)(cron).hour.every(Boolean);
  if (isHourly) return parse(cron, timeZone).nextRun(new Date(nowMs))?.getTime();

  const wallTimes = parse(cron, "UTC");
  let wall = wallTimes.nextRun(new Date(nowMs + offsetMs(nowMs, timeZone)));
  for (; wall; wall = wallTimes.nextRun(wall)) {
    const atMs = firstReached(wall.getTime(), timeZone);
    if (atMs > nowMs) return atMs;
  }
  return undefined;
}

/** When a zone's clock first shows this time, or a later one. `wallMs` is what it shows, read as if it were UTC. */
function firstReached(wallMs: number, timeZone: string): number {
  let atMs = wallMs - Math.max(offsetMs(wallMs - DAY_MS, timeZone), offsetMs(wallMs + DAY_MS, timeZone));
  while (atMs + offsetMs(atMs, timeZone) < wallMs) atMs += MINUTE_MS;
  return atMs;
}

function offsetMs(atMs: number, timeZone: string): number {
  return Date.parse(`${localTime(atMs, timeZone).replace(" ", "T")}Z`) - (atMs - (atMs % MINUTE_MS));
}

/** The least time between two runs, on a clock that never changes: a daily job is a day apart all year. */
export function shortestGapMs(timing: Timing): number {
  if (timing.kind !== "cron") return timing.kind === "every" ? timing.everyMs : Number.POSITIVE_INFINITY;
  const runs = parse(timing.cron, "UTC").nextRuns(GAP_SAMPLES).map(Number);
  return Math.min(...runs.slice(1).map((atMs, i) => atMs - (runs[i] ?? 0)));
}

function parse(pattern: string, timezone: string): Cron {
  return new (croner().Cron)(pattern, { timezone });
}

/** Required and not imported, as configuration is checked synchronously and most bots have no cron text. */
function croner(): typeof import("croner") {
  return createRequire(import.meta.url)("croner");
}
