import { useCall } from "../gateway.js";
import { joined } from "../parts/isolated.js";
import { Card, Fault } from "../parts/layout.js";
import { DAY_MS, Time } from "../parts/time.js";
import { linkTo } from "../shell/route.js";
import { t } from "../texts/texts.js";

export const THUMBS = { up: "👍", down: "👎" };

const MAX_DAYS = 3660;

/** Everybody's, from about the start of the period until now. Nothing is shown unless there are any. */
export function Ratings({ from }: { from: string }) {
  const days = Math.min(MAX_DAYS, Math.max(1, Math.ceil((Date.now() - Date.parse(from)) / DAY_MS)));
  const { data, error } = useCall("feedback.report", { days, rating: "down", limit: 10 }, { isLive: true });
  if (!data?.rows.length) return <Fault error={error} />;

  return (
    <Card title={t.usage.ratings(days)}>
      {data.rows.map(({ agent, model, up, down }) => (
        <div key={agent + model} class="spread">
          <span>{joined(agent, model)}</span>
          <bdi dir="ltr">{`${THUMBS.up} ${up} · ${THUMBS.down} ${down}`}</bdi>
        </div>
      ))}
      <ul class="links">
        {data.latest.map(({ session, position, person, atMs }) => (
          <li key={`${session} ${position} ${person}`}>
            {THUMBS.down} <a href={linkTo("sessions", session)}>{joined(person)}</a> <Time atMs={atMs} />
          </li>
        ))}
      </ul>
    </Card>
  );
}
