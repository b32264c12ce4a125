import type { Spend } from "../../src/core/provider/usage.js";
import { t } from "../texts/texts.js";
import { describe, formatCount } from "./measures.js";

export function Totals({ total }: { total: Spend }) {
  const figures = [
    [t.usage.units.usd, describe(total, "usd")],
    [t.usage.units.tokens, describe(total, "tokens")],
    [t.usage.calls, formatCount(total.calls)],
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
      {total.unpricedCalls > 0 && (
        <small class="muted">
          {total.unknownCalls > 0 && <p>{t.usage.unreported(total.unknownCalls)}</p>}
          <p>{t.usage.unpriced(total.unpricedCalls)}</p>
        </small>
      )}
    </>
  );
}
