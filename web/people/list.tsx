import type { PersonRow } from "../../src/server/api/client.js";
import { useCall } from "../gateway.js";
import { Empty, Fault, Header, Scroller } from "../parts/layout.js";
import { Pager, SearchBox, usePaging } from "../parts/paged.js";
import { linkWith } from "../shell/query.js";
import { linkTo } from "../shell/route.js";
import { t } from "../texts/texts.js";
import { Standing } from "./standing.js";

const SELECTIONS = [undefined, "approved", "banned", "near_cap"] as const;

export function PeoplePage() {
  const paging = usePaging("people");
  const { search, from } = paging;
  const only = SELECTIONS.find((each) => each === paging.query.only);
  const { data, error } = useCall("people.list", { search, only, from }, { isLive: true });
  const isNarrowed = Boolean(search || only);

  return (
    <>
      <Header title={t.pages.people}>
        <SearchBox label={t.people.search} paging={paging} />
      </Header>
      <Scroller key={from} title={t.pages.people}>
        <div class="tabs">
          {SELECTIONS.map((each) => (
            <a key={each ?? "all"} href={linkWith("people", { search, only: each })} aria-current={each === only}>
              {t.people.only[each ?? "all"]}
            </a>
          ))}
        </div>
        <Fault error={error} />
        {data?.people.length === 0 && (
          <Empty icon="people" title={isNarrowed ? t.people.noMatch : t.people.empty}>
            {!isNarrowed && <p>{t.people.emptyHelp}</p>}
          </Empty>
        )}
        <ul class="sessions">
          {data?.people.map((row) => (
            <Row key={row.person} row={row} />
          ))}
        </ul>
      </Scroller>
      <Pager paging={paging} next={data?.next} />
    </>
  );
}

function Row({ row }: { row: PersonRow }) {
  return (
    <li>
      <a href={linkTo("people", row.person)}>
        <bdi class="name">{row.name ?? row.person}</bdi>
        <Standing row={row} />
      </a>
    </li>
  );
}
