import { useState } from "preact/hooks";
import type { SessionRow } from "../../src/server/api/client.js";
import { useCall } from "../gateway.js";
import { Badge, Empty, Fault, Header, Scroller } from "../parts/layout.js";
import { Time } from "../parts/time.js";
import { labelOf, nameOfSetting } from "../settings/pickers.js";
import { linkTo } from "../shell/route.js";
import { t } from "../texts/texts.js";

export const titleOf = ({ name, web, key }: SessionRow) => name ?? (web ? `${web.user} · ${web.chat}` : key);

export function SessionsPage() {
  // `starts` has where each page begins, up to the one that is shown.
  const [{ search, starts }, setQuery] = useState({ search: "", starts: [0] });
  const { data, error } = useCall("sessions.list", { search, from: starts.at(-1) }, { isLive: true });
  const next = data?.next;

  return (
    <>
      <Header title={t.pages.sessions}>
        <input
          type="search"
          maxLength={200}
          aria-label={t.sessions.search}
          placeholder={t.sessions.search}
          value={search}
          onInput={(event) => setQuery({ search: event.currentTarget.value, starts: [0] })}
        />
      </Header>
      <Scroller key={starts.length} title={t.pages.sessions}>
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
      {(starts.length > 1 || next !== undefined) && (
        <div class="pager buttons">
          <button
            type="button"
            disabled={starts.length === 1}
            onClick={() => setQuery({ search, starts: starts.slice(0, -1) })}
          >
            {t.sessions.previous}
          </button>
          <button
            type="button"
            disabled={next === undefined}
            onClick={() => next && next !== starts.at(-1) && setQuery({ search, starts: [...starts, next] })}
          >
            {t.sessions.next}
          </button>
        </div>
      )}
    </>
  );
}

function Row({ session }: { session: SessionRow }) {
  const { key, channelId, overrides, options, busy, activeAtMs } = session;
  const describe = (name: string, id: string) =>
    labelOf(name, options[name]?.find((option) => option.id === id) ?? { id, label: id });

  return (
    <li>
      <a href={linkTo("sessions", key)}>
        <span class="spread">
          <bdi class="clipped name">{titleOf(session)}</bdi>
          <small class="muted">
            <Time atMs={activeAtMs} />
          </small>
        </span>
        <span class="facts">
          <Badge>{channelId}</Badge>
          <bdi class="muted clipped">{key}</bdi>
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
