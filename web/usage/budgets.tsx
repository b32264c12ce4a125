import { useCall } from "../gateway.js";
import { Card, Fault } from "../parts/layout.js";
import { t } from "../texts/texts.js";
import { Bar } from "./charts.js";
import { FORMATS } from "./measures.js";

export function Budgets() {
  const { data, error } = useCall("usage.budgets", {}, { isLive: true });
  const { title, empty, payers, periods } = t.budgets;

  return (
    <Card title={title}>
      <Fault error={error} />
      {data?.budgets.length === 0 && <p class="muted">{empty}</p>}
      {data?.budgets.map(({ payer, period, unit, spent, limit, isEstimate }) => {
        const name = `${payers[payer.scope]} ${payer.id} · ${periods[period]}`;
        const figure = `${isEstimate ? "≈ " : ""}${FORMATS[unit](spent)} / ${FORMATS[unit](limit)}`;
        return <Bar key={name + unit} name={name} figure={figure} share={limit === 0 ? 1 : spent / limit} warns />;
      })}
    </Card>
  );
}
