import { setTimeout as sleep } from "node:timers/promises";

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const MAX_POLL_MS = 100;

/** Waits, and returns early instead of throwing when the signal aborts. */
export async function pause(delayMs: number, signal?: AbortSignal): Promise<void> {
  await sleep(delayMs, undefined, { signal }).catch(() => {});
}

/** Polls until `holds` is false or the signal aborts. The interval is a tenth of the time waited, up to 100 ms. */
export async function waitWhile(holds: () => Promise<boolean>, signal?: AbortSignal): Promise<void> {
  const startMs = performance.now();
  while (!signal?.aborted && (await holds())) {
    await pause(Math.min(MAX_POLL_MS, (performance.now() - startMs) / 10), signal);
  }
}

/** Waits until the work settles or the limit passes. Never rejects. */
export async function waitAtMost(limitMs: number, work: Promise<unknown>): Promise<void> {
  const ended = new AbortController();
  await Promise.race([work.catch(() => {}), pause(limitMs, ended.signal)]);
  ended.abort();
}

const formats = new Map<string, Intl.DateTimeFormat>();

/** The wall clock in a time zone, as `2027-01-02 11:12`. */
export function localTime(atMs: number, timeZone: string): string {
  if (timeZone === "UTC") return new Date(atMs).toISOString().slice(0, 16).replace("T", " ");
  let format = formats.get(timeZone);
  if (!format) {
    // Swedish is the locale that writes dates in ISO order.
    format = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "short" });
    formats.set(timeZone, format);
  }
  return format.format(atMs);
}

export function localDate(atMs: number, timeZone: string): string {
  return localTime(atMs, timeZone).slice(0, 10);
}

const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/** The weekday of a time that is written as `localTime` writes it. */
export function weekdayOf(time: string): string {
  return WEEKDAYS[new Date(time.slice(0, 10)).getUTCDay()] ?? "";
}

/** The zone that a name such as `europe/berlin` or a city such as `New York` stands for, if there is one. */
export function findTimeZone(name: string | undefined): string | undefined {
  if (name === undefined || formats.has(name)) return name;
  const wanted = name.replaceAll(" ", "_");
  try {
    return new Intl.DateTimeFormat("en", { timeZone: wanted }).resolvedOptions().timeZone;
  } catch {
    return Intl.supportedValuesOf("timeZone").find((zone) => zone.toLowerCase().endsWith(`/${wanted.toLowerCase()}`));
  }
}

/** The `count` dates that end with `date`, oldest first. */
export function daysEnding(date: string, count: number): string[] {
  const daysAgo = (days: number) => new Date(Date.parse(date) - days * DAY_MS).toISOString().slice(0, 10);
  return Array.from({ length: count }, (_, i) => daysAgo(count - 1 - i));
}
