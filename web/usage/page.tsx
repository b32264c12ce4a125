import { hasCost, UNITS } from "../../src/core/provider/usage.js";
import { useCall } from "../gateway.js";
import { Icon } from "../parts/icon.js";
import { isolated } from "../parts/isolated.js";
import { Empty, Fault, Header, Scroller } from "../parts/layout.js";
import { Select } from "../parts/select.js";
import { linkWith, type Query, useQuery } from "../shell/query.js";
import { t } from "../texts/texts.js";
import { Breakdown, labelOf } from "./breakdown.js";
import { Budgets } from "./budgets.js";
import { DailyChart } from "./charts.js";
import { Period } from "./period.js";
import { Ratings } from "./ratings.js";
import { Totals } from "./totals.js";

const SPLITS = ["model", "sender", "group", "cause", "agent", "day"] as const;
const FILTERS = ["sender", "group", "model"] as const;

export function UsagePage() {
  const [query, change] = useQuery("usage");
  const { until, sender, group, model } = query;
  const days = Number(query.days ?? 30);
  const by = SPLITS.find((each) => each === query.by) ?? "model";
  const asked = { days, until, sender, group, model };
  const { data, error } = useCall("usage.cost", { ...asked, by: ["day"] }, { isLive: true });

  const unit =
    UNITS.find((each) => each === query.unit) ?? (data?.total.calls && !hasCost(data.total) ? "tokens" : "usd");
  const narrowed = (changes: Query) => linkWith("usage", { ...query, ...changes });

  return (
    <>
      <Header title={t.pages.usage}>
        <Select
          label={t.usage.measure}
          value={unit}
          options={UNITS.map((id) => ({ id, label: t.usage.units[id] }))}
          onChoose={(id) => change({ unit: id })}
        />
      </Header>
      <Scroller title={t.pages.usage}>
        <div class="toolbar">
          <Period days={days} isRecent={!until} shown={data ?? { from: "", until: until ?? "" }} onChange={change} />
        </div>
        <Fault error={error} />
        {data && (
          <div class="facts muted">
            <span>{t.usage.zone(isolated(data.timeZone))}</span>
            {FILTERS.map((name) => {
              const label = query[name] && labelOf(data, name, query[name]);
              return (
                label && (
                  <a key={name} class="chip" href={narrowed({ [name]: undefined })} aria-label={t.chat.detach(label)}>
                    <bdi>{label}</bdi> <Icon name="close" />
                  </a>
                )
              );
            })}
          </div>
        )}
        {data?.total.calls === 0 && (
          <Empty icon="usage" title={t.usage.empty}>
            <p>{t.usage.emptyHelp}</p>
          </Empty>
        )}
        {data && data.total.calls > 0 && (
          <>
            <Totals total={data.total} />
            {days > 1 && (
              <DailyChart report={data} unit={unit} linkToDay={(day) => narrowed({ days: "1", until: day })} />
            )}
            <div class="tabs">
              {SPLITS.map((each) => (
                <a key={each} href={narrowed({ by: each })} aria-current={each === by}>
                  {t.usage.by[each]}
                </a>
              ))}
            </div>
            <Breakdown key={by} asked={asked} by={by} unit={unit} narrowed={narrowed} />
          </>
        )}
        {data && (
          <>
            <Ratings from={data.from} />
            <Budgets />
          </>
        )}
      </Scroller>
    </>
  );
}
