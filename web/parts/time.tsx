import { language } from "../texts/texts.js";

export const DAY_MS = 86_400_000;

const UNITS = [
  ["day", DAY_MS],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

const relative = new Intl.RelativeTimeFormat(language, { numeric: "auto" });
const exact = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "short" });

export const formatMoment = (atMs: number) => exact.format(atMs);

export function Time({ atMs }: { atMs: number | undefined }) {
  if (!atMs) return null;
  const aheadMs = atMs - Date.now();
  const [unit, unitMs] = UNITS.find(([, ms]) => Math.abs(aheadMs) >= ms) ?? ["second", Number.POSITIVE_INFINITY];
  return (
    <time dateTime={new Date(atMs).toISOString()} title={formatMoment(atMs)}>
      {relative.format(Math.round(aheadMs / unitMs), unit)}
    </time>
  );
}
