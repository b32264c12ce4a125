import type { RunRow } from "../../src/server/api/client.js";
import { useCall, useGateway } from "../gateway.js";
import { ActionButton } from "../parts/action-button.js";
import { Badge, type Tone } from "../parts/layout.js";
import { formatMoment, Time } from "../parts/time.js";
import { t } from "../texts/texts.js";
import { Item, Section } from "./section.js";

const MAX_BEATS = 24;
const TONES: Partial<Record<RunRow["outcome"]["kind"], Tone>> = { sent: "good", silent: "good", failed: "bad" };

export function Heartbeats() {
  const { client } = useGateway();
  const loaded = useCall("heartbeat.list", {}, { isLive: true });
  const run = (agent: string) => () => client.call("heartbeat.run", { agent }).then(loaded.reload);

  return (
    <Section words={t.activity.heartbeats} loaded={loaded}>
      {loaded.data?.heartbeats.map(({ agentId, beats, ...timing }) => (
        <Item key={agentId} name={agentId} actions={<ActionButton label={t.activity.run} action={run(agentId)} />}>
          <Timing {...timing} lastRun={beats.at(-1)} />
          <span class="beats">
            {beats.slice(-MAX_BEATS).map(({ atMs, outcome, summary }) => {
              const label = `${formatMoment(atMs)}: ${summary}`;
              return <span key={atMs} class={TONES[outcome.kind]} role="img" aria-label={label} title={label} />;
            })}
          </span>
        </Item>
      ))}
    </Section>
  );
}

export function Jobs() {
  const { client } = useGateway();
  const loaded = useCall("cron.list", {}, { isLive: true });
  const run = (id: string) => () => client.call("cron.run", { id }).then(loaded.reload);
  const remove = (id: string) => async () =>
    confirm(t.activity.confirmRemove) && client.call("cron.remove", { id }).then(loaded.reload);

  return (
    <Section words={t.activity.jobs} loaded={loaded}>
      {loaded.data?.jobs.map(({ id, prompt, person, ...timing }) => (
        <Item
          key={id}
          name={prompt}
          actions={
            <>
              <ActionButton label={t.activity.run} action={run(id)} />
              <ActionButton label={t.activity.remove} action={remove(id)} />
            </>
          }
        >
          <bdi>{person}</bdi>
          <Timing {...timing} />
        </Item>
      ))}
    </Section>
  );
}

function Timing({ when, dueAtMs, lastRun }: { when: string; dueAtMs?: number; lastRun?: RunRow }) {
  return (
    <>
      <bdi>{when}</bdi>
      <Time atMs={dueAtMs} />
      {lastRun && (
        <span class="last-run">
          {t.activity.last} <Time atMs={lastRun.atMs} />{" "}
          <Badge tone={TONES[lastRun.outcome.kind]}>
            <bdi>{lastRun.summary}</bdi>
          </Badge>
        </span>
      )}
    </>
  );
}
