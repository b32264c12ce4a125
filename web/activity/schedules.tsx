import { useState } from "preact/hooks";
import type { JobRow, RunRow } from "../../src/server/api/client.js";
import { useCall, useGateway } from "../gateway.js";
import { isolated, joined } from "../parts/isolated.js";
import { Badge, type Tone } from "../parts/layout.js";
import { formatMoment, Time } from "../parts/time.js";
import { linkWith } from "../shell/query.js";
import { t } from "../texts/texts.js";
import { JobForm } from "./job-form.js";
import { Section } from "./section.js";

const MAX_BEATS = 24;
const TONES: Partial<Record<RunRow["outcome"]["kind"], Tone>> = {
  sent: "good",
  silent: "good",
  sending: "warn",
  failed: "bad",
  undelivered: "bad",
};

export function Heartbeats() {
  const { client } = useGateway();
  const loaded = useCall("heartbeat.list", {}, { isLive: true });
  const items = loaded.data?.heartbeats.map(({ agentId: agent, beats, ...timing }) => ({
    id: agent,
    name: agent,
    facts: (
      <>
        <Timing {...timing} lastRun={beats.at(-1)} />
        {beats.length > 0 && <Beats beats={beats.slice(-MAX_BEATS)} />}
      </>
    ),
    actions: [
      {
        label: t.activity.run,
        run: async () => describeRun((await client.call("heartbeat.run", { agent })).runs[0]),
      },
    ],
  }));
  return <Section words={t.activity.heartbeats} loaded={loaded} items={items} />;
}

function Beats({ beats }: { beats: RunRow[] }) {
  return (
    <details class="beats">
      <summary>
        {t.activity.beats}
        <span aria-hidden="true">
          {beats.map(({ atMs, outcome }) => (
            <span key={atMs} class={TONES[outcome.kind]} />
          ))}
        </span>
      </summary>
      <ul>
        {beats.toReversed().map((beat) => (
          <li key={beat.atMs}>
            {formatMoment(beat.atMs)} <Outcome run={beat} />
          </li>
        ))}
      </ul>
    </details>
  );
}

export function Jobs() {
  const { client, may } = useGateway();
  const loaded = useCall("cron.list", {}, { isLive: true });
  const [form, setForm] = useState<{ job?: JobRow }>();

  const items = loaded.data?.jobs.map((job) => {
    const { id, prompt, to, chatName, thread, person } = job;
    return {
      id,
      name: prompt,
      facts: (
        <>
          <span>
            {t.activity.postsTo} <a href={linkWith("sessions", { search: to })}>{joined(chatName, to, thread)}</a>
          </span>
          {person !== to && <span>{t.activity.addedBy(isolated(person))}</span>}
          <Timing {...job} />
        </>
      ),
      actions: [
        { label: t.activity.run, run: async () => describeRun(await client.call("cron.run", { id })) },
        { label: t.activity.edit, run: async () => void setForm({ job }) },
        {
          label: t.activity.remove,
          confirmation: t.activity.confirmRemove,
          isFinal: true,
          run: () => client.call("cron.remove", { id }).then(() => t.activity.done.remove),
        },
      ],
    };
  });

  return (
    <Section words={t.activity.jobs} loaded={loaded} items={items}>
      {may("operator.admin") && (
        <div class="buttons">
          <button type="button" onClick={() => setForm({})}>
            {t.job.add}
          </button>
        </div>
      )}
      {form && <JobForm job={form.job} onSaved={loaded.reload} onClose={() => setForm(undefined)} />}
    </Section>
  );
}

const describeRun = (run?: { summary: string }) => t.activity.done.run(isolated(run?.summary ?? ""));

function Outcome({ run: { outcome, summary } }: { run: RunRow }) {
  return (
    <Badge tone={TONES[outcome.kind]}>
      <bdi>{summary}</bdi>
    </Badge>
  );
}

function Timing({ when, dueAtMs, lastRun }: { when: string; dueAtMs?: number; lastRun?: RunRow }) {
  return (
    <>
      <bdi>{when}</bdi>
      <Time atMs={dueAtMs} />
      {lastRun && (
        <span class="last-run">
          {t.activity.last} <Time atMs={lastRun.atMs} /> <Outcome run={lastRun} />
        </span>
      )}
    </>
  );
}
