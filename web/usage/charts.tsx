import type { Unit } from "../../src/core/provider/usage.js";
import { formatTokens } from "../../src/models/usage/format.js";
import type { Dimension, UsageReport, UsageRow } from "../../src/state/usage/report.js";
import { useCall } from "../gateway.js";
import { Card, Fault, Gauge } from "../parts/layout.js";
import { DAY_MS } from "../parts/time.js";
import { language, t } from "../texts/texts.js";
import { amountOf, costOf, FORMATS } from "./measures.js";

const MAX_BARS = 8;

// The report's days are already in the bot's time zone, and must not be moved to the reader's.
const dayFormat = new Intl.DateTimeFormat(language, { month: "short", day: "numeric", timeZone: "UTC" });
const formatDay = (day: string) => dayFormat.format(Date.parse(day));

const describe = (row: UsageRow) => `${costOf(row)} · ${formatTokens(row.total)}`;

export function DailyChart({ report: { rows, from, until }, unit }: { report: UsageReport; unit: Unit }) {
  const most = Math.max(0, ...rows.map((row) => amountOf(row, unit)));
  const column = (day: string) => (Date.parse(day) - Date.parse(from)) / DAY_MS + 1;

  return (
    <Card title={t.usage.by.day}>
      <small class="muted">
        <bdi>{FORMATS[unit](most)}</bdi>
      </small>
      <div class="days" style={{ gridTemplateColumns: `repeat(${column(until)}, 1fr)` }}>
        {rows.map(({ day = from, ...row }) => {
          const label = `${formatDay(day)}: ${describe(row)}`;
          const style = { gridColumn: String(column(day)), height: `${(100 * amountOf(row, unit)) / (most || 1)}%` };
          return <div key={day} role="img" aria-label={label} title={label} style={style} />;
        })}
      </div>
      <small class="spread muted">
        <span>{formatDay(from)}</span>
        <span>{formatDay(until)}</span>
      </small>
    </Card>
  );
}

export function Breakdown({ by, days, unit }: { by: Dimension; days: number; unit: Unit }) {
  const { data, error } = useCall("usage.cost", { by: [by], days }, { isLive: true });
  const rows = data?.rows.toSorted((a, b) => amountOf(b, unit) - amountOf(a, unit)) ?? [];
  const whole = (data && amountOf(data.total, unit)) || 1;

  return (
    <Card title={t.usage.by[by]}>
      <Fault error={error} />
      {rows.slice(0, MAX_BARS).map((row) => {
        const name = row.cause ? t.usage.causes[row.cause] : (row[by] ?? "");
        return <Bar key={name} name={name} figure={describe(row)} share={amountOf(row, unit) / whole} />;
      })}
      {rows.length > MAX_BARS && <small class="muted">{t.usage.more(rows.length - MAX_BARS)}</small>}
    </Card>
  );
}

export function Bar({ name, figure, ...gauge }: { name: string; figure: string; share: number; warns?: boolean }) {
  return (
    <div class="bar">
      <div class="spread">
        <bdi>{name}</bdi>
        <small class="muted" dir="ltr">
          {figure}
        </small>
      </div>
      <Gauge label={name} {...gauge} />
    </div>
  );
}
