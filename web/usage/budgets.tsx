import { formatPercent } from "../../src/models/usage/format.js";
import type { BudgetRow } from "../../src/server/api/client.js";
import { useCall } from "../gateway.js";
import { isolated, joined } from "../parts/isolated.js";
import { Badge, Card, Fault, Gauge } from "../parts/layout.js";
import { linkTo } from "../shell/route.js";
import { t } from "../texts/texts.js";
import { FORMATS } from "./measures.js";

const WARNING_SHARE = 0.8;

/** A cap that turns calls away is full, whatever it has left. */
const shareOf = ({ spent, limit, isRefusing }: BudgetRow) => (isRefusing || limit === 0 ? 1 : spent / limit);

export function Budgets() {
  const { data, error } = useCall("usage.budgets", {}, { isLive: true });
  return (
    <Card title={t.budgets.title}>
      <Fault error={error} />
      {data?.budgets.length === 0 && <p class="muted">{t.budgets.empty}</p>}
      {data?.budgets.map((budget, i) => (
        <BudgetBar key={i} budget={budget} />
      ))}
    </Card>
  );
}

export function BudgetBar({ budget }: { budget: BudgetRow }) {
  const { payer, name, period, unit, spent, limit, isEstimate, isRefusing, onlyIn } = budget;
  const { scope } = payer;
  const isPerson = scope === "sender";
  const who = isPerson ? joined(name, payer.id) : `${t.budgets.payers[scope]} ${isolated(payer.id)}`;
  const when = joined(t.budgets.periods[period], onlyIn && t.budgets.onlyIn(isolated(onlyIn.join(", "))));
  return (
    <div class="bar">
      <div class="spread">
        <span>
          {isPerson ? <a href={linkTo("people", payer.id)}>{who}</a> : who} · {when}{" "}
          {isRefusing && <BudgetBadge budget={budget} />}
        </span>
        <small class="muted" dir="ltr">
          {`${isEstimate ? "≈ " : ""}${FORMATS[unit](spent)} / ${FORMATS[unit](limit)}`}
        </small>
      </div>
      <Gauge label={`${who} · ${when}`} share={shareOf(budget)} warns />
    </div>
  );
}

export function BudgetBadge({ budget }: { budget: BudgetRow }) {
  if (budget.isRefusing) return <Badge tone="bad">{t.budgets.refusing}</Badge>;
  if (shareOf(budget) < WARNING_SHARE) return null;
  return <Badge tone="warn">{t.budgets.used(isolated(formatPercent(shareOf(budget), 1)))}</Badge>;
}
