import type { Status } from "../../src/server/api/client.js";
import { useCall, useGateway } from "../gateway.js";
import { ActionButton } from "../parts/action-button.js";
import { Badge, Header, Scroller, type Tone } from "../parts/layout.js";
import { Time } from "../parts/time.js";
import { t } from "../texts/texts.js";
import { Heartbeats, Jobs } from "./schedules.js";
import { Item, Section } from "./section.js";

const TONES: Record<Status["channels"][number]["state"], Tone> = {
  connected: "good",
  connecting: "warn",
  retrying: "warn",
  failed: "bad",
  standby: "plain",
  stopped: "plain",
};

export function ActivityPage() {
  return (
    <>
      <Header title={t.pages.activity} />
      <Scroller title={t.pages.activity}>
        <Channels />
        <Pairings />
        <Undelivered />
        <Heartbeats />
        <Jobs />
      </Scroller>
    </>
  );
}

function Channels() {
  const loaded = useCall("status", {}, { isLive: true });
  return (
    <Section words={t.activity.channels} loaded={loaded}>
      {loaded.data?.channels.map(({ account, state, sinceMs, reason, waitingSessions, waitingChats }) => (
        <Item key={account} name={account}>
          <Badge tone={TONES[state]}>{t.activity.states[state]}</Badge>
          <Time atMs={sinceMs} />
          {waitingSessions + waitingChats > 0 && <span>{t.activity.backlog(waitingSessions, waitingChats)}</span>}
          <bdi>{reason}</bdi>
        </Item>
      ))}
    </Section>
  );
}

function Pairings() {
  const { client } = useGateway();
  const loaded = useCall("pairing.list", {}, { isLive: true });
  const decide = (method: "pairing.approve" | "pairing.deny", code: string) => () =>
    client.call(method, { code }).then(loaded.reload);

  return (
    <Section words={t.activity.pairings} loaded={loaded}>
      {loaded.data?.requests.map(({ code, person, name, expiresAtMs }) => (
        <Item
          key={code}
          name={name ?? person}
          actions={
            <>
              <ActionButton label={t.activity.approve} action={decide("pairing.approve", code)} />
              <ActionButton label={t.activity.deny} action={decide("pairing.deny", code)} />
            </>
          }
        >
          <Badge>{code}</Badge>
          <bdi>{person}</bdi>
          <span>
            {t.activity.expires} <Time atMs={expiresAtMs} />
          </span>
        </Item>
      ))}
    </Section>
  );
}

function Undelivered() {
  const { client } = useGateway();
  const loaded = useCall("undelivered.list", {}, { isLive: true });
  const retry = (id: string) => () => client.call("undelivered.retry", { id }).then(loaded.reload);

  return (
    <Section words={t.activity.undelivered} loaded={loaded}>
      {loaded.data?.replies.map(({ id, text, account, chat, reason, atMs }) => (
        <Item key={id} name={text} actions={<ActionButton label={t.activity.retry} action={retry(id)} />}>
          <bdi>{`${account} · ${chat}`}</bdi>
          <Time atMs={atMs} />
          <Badge tone="bad">
            <bdi>{reason}</bdi>
          </Badge>
        </Item>
      ))}
    </Section>
  );
}
