import { NatterError } from "./errors.js";
import { clipLine } from "./text.js";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "./time.js";

const UNITS = Object.entries({ d: DAY_MS, h: HOUR_MS, m: MINUTE_MS, s: SECOND_MS });
const NUMBER = "\\d+(?:\\.\\d+)?";
const DURATION = new RegExp(`^${UNITS.map(([unit]) => `(?:(${NUMBER}) *${unit} *)?`).join("")}$`, "i");
const BARE_NUMBER = new RegExp(`^${NUMBER}$`);
const MAX_DURATION_MS = 3660 * DAY_MS;

/** Reads `45s`, `1h30m` or a bare number of minutes. Zero is allowed; anything else is at least a second. */
export function readDuration(written: string | number): number {
  const text = String(written).trim();
  const amounts = DURATION.exec(BARE_NUMBER.test(text) ? `${text}m` : text)?.slice(1);
  if (!text || !amounts) refuseTime(text, "is not a length of time. Write it like 45s, 30m, 1h30m or 2d.");

  const totalMs = UNITS.reduce((sum, [, unitMs], i) => sum + Number(amounts[i] ?? 0) * unitMs, 0);
  if (totalMs > MAX_DURATION_MS || (totalMs > 0 && totalMs < SECOND_MS)) {
    refuseTime(text, "must be between a second and ten years.");
  }
  return Math.round(totalMs);
}

export const isDuration = (text: string) => DURATION.test(text);

export function formatDuration(durationMs: number): string {
  const parts = UNITS.map(([unit, unitMs], i) => {
    const amount = Math.floor((durationMs % (UNITS[i - 1]?.[1] ?? Number.POSITIVE_INFINITY)) / unitMs);
    return amount > 0 ? `${amount}${unit}` : "";
  });
  return parts.join("") || "0s";
}

/** For a length of time, or a moment, that cannot be read. */
export function refuseTime(written: string, why: string): never {
  throw new NatterError(`"${clipLine(written, 60)}" ${why}`, { code: "bad_schedule" });
}
