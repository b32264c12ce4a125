import { useState } from "preact/hooks";
import { makeSpend, type Spend, type Unit } from "../../src/core/provider/usage.js";
import { toCsv } from "../../src/server/admin/usage-csv.js";
import type { GatewayClient, Params, Result } from "../../src/server/api/client.js";
import type { Dimension, UsageRow } from "../../src/state/usage/report.js";
import { useCall, useGateway } from "../gateway.js";
import { ActionButton } from "../parts/action-button.js";
import { download } from "../parts/download.js";
import { Card, Fault } from "../parts/layout.js";
import { linkWith, type Query } from "../shell/query.js";
import { linkTo } from "../shell/route.js";
import { t } from "../texts/texts.js";
import { formatDay } from "./days.js";
import { describe, formatCount, formatSteps, roundTogether } from "./measures.js";

const ROWS_AT_FIRST = 20;
/** Well under what a client may leave unread. */
const ROWS_PER_CALL = 10_000;

type Report = Result<"usage.cost">;

interface Props {
  /** The days, and whatever else the page is narrowed to. */
  asked: Params<"usage.cost">;
  by: Dimension;
  unit: Unit;
  /** The address of this page, narrowed further. */
  narrowed(changes: Query): string;
}

/** What a person, a group or whatever else a report is split by is called. */
export function labelOf({ names }: Report, by: Dimension, id: string): string {
  if (by === "day") return formatDay(id);
  const words: Record<string, string> =
    by === "cause" ? t.usage.causes : by === "sender" || by === "group" ? t.usage.nameless : {};
  return new Map(Object.entries(words)).get(id) ?? names[id] ?? id;
}

/** Whatever is not listed yet is in a row of its own, so the rows always add up to the total. */
export function Breakdown({ asked, by, unit, narrowed }: Props) {
  const { client } = useGateway();
  const [limit, setLimit] = useState(ROWS_AT_FIRST);
  const page = by === "day" ? {} : { limit, largestFirst: unit };
  const { data: report, error } = useCall("usage.cost", { ...asked, by: [by], ...page }, { isLive: true });
  if (!report) return <Fault error={error} />;

  const listed = by === "day" ? report.rows.toReversed() : report.rows;
  const unlisted = report.rowCount - listed.length;
  const others = makeSpend((counter) => listed.reduce((rest, row) => rest - row[counter], report.total[counter]));
  const costs = roundTogether([...listed, others]);

  return (
    <Card title={t.usage.by[by]}>
      <table class="figures">
        <thead>
          <tr>
            <td />
            {[t.usage.calls, t.usage.units.tokens, t.usage.units.usd].map((name) => (
              <th key={name} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {listed.map((row, i) => (
            <tr key={row[by]}>
              <Label report={report} by={by} id={row[by] ?? ""} narrowed={narrowed} />
              <Figures spend={row} costSteps={costs[i]} />
            </tr>
          ))}
          {unlisted > 0 && (
            <tr>
              <th scope="row">
                <button type="button" onClick={() => setLimit(limit * 5)}>
                  {t.usage.more(formatCount(unlisted))}
                </button>
              </th>
              <Figures spend={others} costSteps={costs.at(-1)} />
            </tr>
          )}
        </tbody>
        <tfoot>
          <tr>
            <th scope="row">{t.usage.total}</th>
            <Figures spend={report.total} costSteps={costs.reduce((sum, cost) => sum + cost)} />
          </tr>
        </tfoot>
      </table>
      <div class="buttons">
        <ActionButton label={t.usage.csv} action={() => saveCsv(client, { ...asked, until: report.until }, by)} />
      </div>
    </Card>
  );
}

/** The name narrows the report to that row, and the id leads to the person or to the group's sessions. */
function Label({
  report,
  by,
  id,
  narrowed,
}: {
  report: Report;
  by: Dimension;
  id: string;
  narrowed: Props["narrowed"];
}) {
  const label = <bdi>{labelOf(report, by, id)}</bdi>;
  const changes =
    by === "day" ? { days: "1", until: id, by: "sender" } : { [by]: id, by: by === "sender" ? "model" : "sender" };
  const isPerson = by === "sender" && /^(?!outside:)[\w-]+:/.test(id);
  const home = isPerson
    ? linkTo("people", id)
    : by === "group" && id.includes(":") && linkWith("sessions", { search: id });
  return (
    <th scope="row">
      {by === "cause" || by === "agent" ? label : <a href={narrowed(changes)}>{label}</a>}
      {home && (
        <a class="muted" href={home}>
          <bdi>{id}</bdi>
        </a>
      )}
    </th>
  );
}

function Figures({ spend, costSteps = 0 }: { spend: Spend; costSteps: number | undefined }) {
  return (
    <>
      <td>{formatCount(spend.calls)}</td>
      <td>{describe(spend, "tokens", formatCount(spend.total))}</td>
      <td>
        <bdi>{describe(spend, "usd", formatSteps(costSteps))}</bdi>
      </td>
    </>
  );
}

async function saveCsv(client: GatewayClient, asked: Props["asked"], by: Dimension): Promise<void> {
  const fetchFrom = (from: number) => client.call("usage.cost", { ...asked, by: [by], from, limit: ROWS_PER_CALL });
  const report = await fetchFrom(0);
  const { from, until, timeZone, rowCount, rows, names } = report;
  for (let start = ROWS_PER_CALL; start < rowCount; start += ROWS_PER_CALL) {
    const page = await fetchFrom(start);
    rows.push(...page.rows);
    Object.assign(names, page.names);
  }

  const hasNames = by === "sender" || by === "group";
  const more = { ...(hasNames && { name: (row: UsageRow) => names[row[by] ?? ""] ?? "" }), time_zone: () => timeZone };
  // Without the byte order mark, Excel misreads every name that is not ASCII.
  download(`usage-by-${by}-${from}-to-${until}.csv`, ["\uFEFF", toCsv(report, more)]);
}
