import { useState } from "preact/hooks";
import type { GatewayClient, PersonDetails, ReviewItem } from "../../src/server/api/client.js";
import { useCall, useGateway } from "../gateway.js";
import { type Action, Actions } from "../parts/actions.js";
import { download } from "../parts/download.js";
import { isolated } from "../parts/isolated.js";
import { Card, Fault, Header, Scroller } from "../parts/layout.js";
import { Select } from "../parts/select.js";
import { formatMoment } from "../parts/time.js";
import { linkWith } from "../shell/query.js";
import { linkTo } from "../shell/route.js";
import { t } from "../texts/texts.js";
import { BudgetBar } from "../usage/budgets.js";
import { Totals } from "../usage/totals.js";
import { Standing } from "./standing.js";

interface Props {
  details: PersonDetails;
  onChange(): void;
}

export function PersonPage({ person }: { person: string }) {
  const { data, error, reload } = useCall("people.get", { person }, { isLive: true });
  const title = data?.name ?? person;
  return (
    <>
      <Header title={title} />
      <Scroller title={title}>
        <Fault error={error} />
        {data && (
          <>
            <Access details={data} onChange={reload} />
            {data.spend.calls > 0 && <Totals total={data.spend} />}
            {data.budgets.length > 0 && (
              <Card title={t.budgets.title}>
                {data.budgets.map((budget, i) => (
                  <BudgetBar key={i} budget={budget} />
                ))}
              </Card>
            )}
            <Data details={data} onChange={reload} />
            {data.review.length > 0 && <Review items={data.review} />}
          </>
        )}
      </Scroller>
    </>
  );
}

function Access({ details, onChange }: Props) {
  const { client, may } = useGateway();
  const [duration, setDuration] = useState("");
  const { person, isApproved, isOwner, bans } = details;
  const { revoke, ban, unban, done } = t.people;

  const actions: Action[] = [
    { label: revoke, isOff: !isApproved, run: () => client.call("pairing.revoke", { person }).then(() => done.revoke) },
    {
      label: ban,
      isOff: isOwner,
      run: () => client.call("bans.add", { person, duration: duration || undefined }).then(() => done.ban),
    },
    {
      label: unban,
      isOff: bans.length === 0,
      run: () => client.call("bans.remove", { person }).then(() => done.unban),
    },
  ];
  return (
    <Card title={t.people.access}>
      <Standing row={details} />
      <div class="toolbar">
        {may("operator.admin") && !isOwner && (
          <Select
            label={t.people.banFor}
            value={duration}
            options={Object.entries(t.people.durations).map(([id, label]) => ({ id: id === "ever" ? "" : id, label }))}
            onChoose={setDuration}
          />
        )}
        <Actions actions={actions} onDone={onChange} />
      </div>
    </Card>
  );
}

function Data({ details, onChange }: Props) {
  const { client } = useGateway();
  const { person, name = person, ownSessions, sharedSessions, files, jobs, erasedAtMs } = details;
  const actions: Action[] = [
    { label: t.people.export, run: () => saveExport(client, person).then(() => t.people.done.export) },
    {
      label: t.people.erase,
      confirmation: t.people.confirmErase(isolated(name)),
      run: () => client.call("people.erase", { person }).then(() => t.people.done.erase),
    },
  ];
  return (
    <Card title={t.people.data}>
      <div class="facts muted">
        <span>{t.people.holdings(files, jobs)}</span>
        {erasedAtMs && <span>{t.people.erased(formatMoment(erasedAtMs))}</span>}
        <a href={linkWith("usage", { sender: person, by: "day" })}>{t.pages.usage}</a>
      </div>
      <ul class="links">
        {[...ownSessions, ...sharedSessions].map((key) => (
          <li key={key}>
            <SessionLink session={key} />
          </li>
        ))}
      </ul>
      <div class="toolbar">
        <Actions actions={actions} onDone={onChange} />
      </div>
    </Card>
  );
}

async function saveExport(client: GatewayClient, person: string): Promise<void> {
  const pieces: BlobPart[] = [];
  let next: string | undefined;
  do {
    const piece = await client.call("people.export", { person, next });
    pieces.push(Uint8Array.from(atob(piece.data), (byte) => byte.charCodeAt(0)));
    next = piece.next;
  } while (next);
  download(`${person.replace(":", "-")}.zip`, pieces);
}

function Review({ items }: { items: ReviewItem[] }) {
  return (
    <Card title={t.people.review}>
      <p class="muted">{t.people.reviewHelp}</p>
      <ul class="links">
        {items.map((item, i) => (
          <li key={i}>
            {item.kind === "conversation" ? <SessionLink session={item.session} /> : <bdi dir="ltr">{item.path}</bdi>}
          </li>
        ))}
      </ul>
    </Card>
  );
}

function SessionLink({ session }: { session: string }) {
  return (
    <a href={linkTo("sessions", session)}>
      <bdi>{session}</bdi>
    </a>
  );
}
