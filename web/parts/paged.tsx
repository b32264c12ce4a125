import { useQuery } from "../shell/query.js";
import type { PageName } from "../shell/route.js";
import { t } from "../texts/texts.js";

type Paging = ReturnType<typeof usePaging>;

/** The search and the page of a long list. */
export function usePaging(page: PageName) {
  const [query, change] = useQuery(page);
  // Where each page after the first begins, up to the one that is shown.
  const starts = query.pages?.split(",").map(Number) ?? [];
  return {
    query,
    search: query.search ?? "",
    starts,
    from: starts.at(-1) ?? 0,
    narrow: (changes: typeof query) => change({ ...changes, pages: undefined }),
    turnTo: (next: number[]) => change({ pages: next.join(",") }),
  };
}

export function SearchBox({ label, paging }: { label: string; paging: Paging }) {
  return (
    <input
      type="search"
      dir={paging.search ? "auto" : undefined}
      maxLength={200}
      aria-label={label}
      placeholder={label}
      value={paging.search}
      onInput={(event) => paging.narrow({ search: event.currentTarget.value })}
    />
  );
}

export function Pager({ paging: { starts, from, turnTo }, next }: { paging: Paging; next: number | undefined }) {
  if (starts.length === 0 && next === undefined) return null;
  return (
    <div class="pager buttons">
      <button type="button" disabled={starts.length === 0} onClick={() => turnTo(starts.slice(0, -1))}>
        {t.sessions.previous}
      </button>
      <button
        type="button"
        disabled={next === undefined}
        onClick={() => next && next !== from && turnTo([...starts, next])}
      >
        {t.sessions.next}
      </button>
    </div>
  );
}
