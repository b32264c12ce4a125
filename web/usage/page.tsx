import { useState } from "preact/hooks";
import { hasCost, type Spend, UNITS, type Unit } from "../../src/core/provider/usage.js";
import { formatTokens } from "../../src/models/usage/format.js";
import { useCall } from "../gateway.js";
import { Empty, Fault, Header, Scroller } from "../parts/layout.js";
import { Select } from "../parts/select.js";
import { language, t } from "../texts/texts.js";
import { Budgets } from "./budgets.js";
import { Breakdown, DailyChart } from "./charts.js";
import { costOf } from "./measures.js";

const PERIODS = [7, 30, 90];
const BREAKDOWNS = ["model", "sender", "cause", "agent"] as const;

export function UsagePage() {
  const [days, setDays] = useState(30);
  const [chosenUnit, setUnit] = useState<Unit>();
  const { data, error } = useCall("usage.cost", { by: ["day"], days }, { isLive: true });
  const unit = chosenUnit ?? (data?.total.calls && !hasCost(data.total) ? "tokens" : "usd");

  return (
    <>
      <Header title={t.pages.usage}>
        <Select
          label={t.usage.measure}
          value={unit}
          options={UNITS.map((id) => ({ id, label: t.usage.units[id] }))}
          onChoose={(id) => setUnit(UNITS.find((each) => each === id))}
        />
        <Select
          label={t.usage.period}
          value={String(days)}
          options={PERIODS.map((count) => ({ id: String(count), label: t.usage.days(count) }))}
          onChoose={(id) => setDays(Number(id))}
        />
      </Header>
      <Scroller title={t.pages.usage}>
        <Fault error={error} />
        {data?.total.calls === 0 && (
          <Empty icon="usage" title={t.usage.empty}>
            <p>{t.usage.emptyHelp}</p>
          </Empty>
        )}
        {data && data.total.calls > 0 && (
          <>
            <Totals total={data.total} />
            <DailyChart report={data} unit={unit} />
            <div class="pairs">
              {BREAKDOWNS.map((by) => (
                <Breakdown key={by} by={by} days={days} unit={unit} />
              ))}
            </div>
          </>
        )}
        {data && <Budgets />}
      </Scroller>
    </>
  );
}

function Totals({ total }: { total: Spend }) {
  const figures = [
    [t.usage.units.usd, costOf(total)],
    [t.usage.units.tokens, formatTokens(total.total)],
    [t.usage.calls, total.calls.toLocaleString(language, { numberingSystem: "latn" })],
  ];
  return (
    <>
      <dl class="totals">
        {figures.map(([name, figure]) => (
          <div key={name} class="card">
            <dt class="muted">{name}</dt>
            <dd>
              <bdi>{figure}</bdi>
            </dd>
          </div>
        ))}
      </dl>
      {total.unpricedCalls > 0 && <small class="muted">{t.usage.unpriced(total.unpricedCalls)}</small>}
    </>
  );
}
