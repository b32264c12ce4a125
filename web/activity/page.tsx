import type { Status } from "../../src/server/api/client.js";
import { useCall, useGateway } from "../gateway.js";
import { isolated } from "../parts/isolated.js";
import { Badge, Header, Scroller, type Tone } from "../parts/layout.js";
import { Time } from "../parts/time.js";
import { t } from "../texts/texts.js";
import { Heartbeats, Jobs } from "./schedules.js";
import { Section } from "./section.js";
import { Undelivered } from "./undelivered.js";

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
  const items = loaded.data?.channels.map(({ account, state, sinceMs, reason, waitingSessions, waitingChats }) => ({
    id: account,
    name: account,
    facts: (
      <>
        <Badge tone={TONES[state]}>{t.activity.states[state]}</Badge>
        <Time atMs={sinceMs} />
        {waitingSessions + waitingChats > 0 && <span>{t.activity.backlog(waitingSessions, waitingChats)}</span>}
        <bdi>{reason}</bdi>
      </>
    ),
  }));
  return <Section words={t.activity.channels} loaded={loaded} items={items} />;
}

function Pairings() {
  const { client } = useGateway();
  const loaded = useCall("pairing.list", { includeApproved: false }, { isLive: true });
  const items = loaded.data?.requests.map(({ code, person, name = person, expiresAtMs }) => ({
    id: code,
    name,
    facts: (
      <>
        <Badge>{code}</Badge>
        <bdi>{person}</bdi>
        <span>
          {t.activity.expires} <Time atMs={expiresAtMs} />
        </span>
      </>
    ),
    actions: (["approve", "deny"] as const).map((verdict) => ({
      label: t.activity[verdict],
      isFinal: true,
      run: () => client.call(`pairing.${verdict}`, { code }).then(() => t.activity.done[verdict](isolated(name))),
    })),
  }));
  return <Section words={t.activity.pairings} loaded={loaded} items={items} />;
}
