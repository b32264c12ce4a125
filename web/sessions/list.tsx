import type { SessionRow } from "../../src/server/api/client.js";
import { useCall } from "../gateway.js";
import { Directed } from "../parts/directed.js";
import { Badge, Empty, Fault, Header, Scroller } from "../parts/layout.js";
import { Pager, SearchBox, usePaging } from "../parts/paged.js";
import { Time } from "../parts/time.js";
import { labelOf, nameOfSetting } from "../settings/pickers.js";
import { linkTo } from "../shell/route.js";
import { t } from "../texts/texts.js";

export const titleOf = ({ name, web, key }: SessionRow) => name ?? (web ? `${web.user} · ${web.chat}` : key);

export function SessionsPage() {
  const paging = usePaging("sessions");
  const { search, from } = paging;
  const { data, error } = useCall("sessions.list", { search, from }, { isLive: true });

  return (
    <>
      <Header title={t.pages.sessions}>
        <SearchBox label={t.sessions.search} paging={paging} />
      </Header>
      <Scroller key={from} title={t.pages.sessions}>
        <Fault error={error} />
        {data?.sessions.length === 0 && (
          <Empty icon="sessions" title={search ? t.sessions.noMatch : t.sessions.empty}>
            <p>{search ? t.sessions.noMatchHelp : t.sessions.emptyHelp}</p>
          </Empty>
        )}
        <ul class="sessions">
          {data?.sessions.map((session) => (
            <Row key={session.key} session={session} />
          ))}
        </ul>
      </Scroller>
      <Pager paging={paging} next={data?.next} />
    </>
  );
}

function Row({ session }: { session: SessionRow }) {
  const { key, username, channelId, overrides, options, busy, pause, activeAtMs } = session;
  const describe = (name: string, id: string) =>
    labelOf(name, options[name]?.find((option) => option.id === id) ?? { id, label: id });

  return (
    <li>
      <a href={linkTo("sessions", key)}>
        <span class="spread">
          <Directed as="bdi" class="clipped name" text={titleOf(session)} />
          <small class="muted">
            <Time atMs={activeAtMs} />
          </small>
        </span>
        <span class="facts">
          <Badge>{channelId}</Badge>
          {username && <bdi class="muted" dir="ltr">{`@${username}`}</bdi>}
          <bdi class="muted clipped">{key}</bdi>
          {pause && <Badge tone="warn">{t.sessions.paused}</Badge>}
          {busy && <Badge tone="warn">{t.chat.working}</Badge>}
          {Object.entries(overrides).map(([name, id]) => (
            <Badge key={name} tone="good">
              {nameOfSetting(name)}: {describe(name, id)}
            </Badge>
          ))}
        </span>
      </a>
    </li>
  );
}
