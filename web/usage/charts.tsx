import { amountOf, type Unit } from "../../src/core/provider/usage.js";
import type { UsageReport } from "../../src/state/usage/report.js";
import { joined } from "../parts/isolated.js";
import { Card } from "../parts/layout.js";
import { t } from "../texts/texts.js";
import { countDays, formatDay } from "./days.js";
import { describe, FORMATS } from "./measures.js";

interface Props {
  report: UsageReport;
  unit: Unit;
  linkToDay(day: string): string;
}

export function DailyChart({ report: { rows, from, until }, unit, linkToDay }: Props) {
  const most = Math.max(0, ...rows.map((row) => amountOf(row, unit)));

  return (
    <Card title={t.usage.by.day}>
      <small class="muted">
        <bdi>{FORMATS[unit](most)}</bdi>
      </small>
      <div class="days" style={{ gridTemplateColumns: `repeat(${countDays(from, until)}, 1fr)` }}>
        {rows.map(({ day = from, ...row }) => {
          const label = joined(formatDay(day), describe(row, "usd"), describe(row, "tokens"));
          return (
            <a
              key={day}
              href={linkToDay(day)}
              aria-label={label}
              title={label}
              style={{ gridColumn: String(countDays(from, day)) }}
            >
              <span style={{ height: `${(100 * amountOf(row, unit)) / (most || 1)}%` }} />
            </a>
          );
        })}
      </div>
      <small class="spread muted">
        <span>{formatDay(from)}</span>
        <span>{formatDay(until)}</span>
      </small>
    </Card>
  );
}
