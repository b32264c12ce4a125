import { useLayoutEffect, useState } from "preact/hooks";
import type { PageName } from "./route.js";

/** What a page has been asked to show, such as a search. It is kept in the address, so Back and a reload restore it. */
export type Query = Record<string, string | undefined>;

const readQuery = (): Query => Object.fromEntries(new URLSearchParams(location.hash.split("?")[1]));

export function linkWith(page: PageName, query: Query): string {
  const params = new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  return params.size > 0 ? `#${page}?${params}` : `#${page}`;
}

/** A change replaces the address, so that Back does not step through every letter that was typed. */
export function useQuery(page: PageName): [Query, (changes: Query) => void] {
  const [query, setQuery] = useState(readQuery);
  useLayoutEffect(() => {
    const follow = () => setQuery(readQuery());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);

  function change(changes: Query): void {
    history.replaceState(null, "", linkWith(page, { ...readQuery(), ...changes }));
    setQuery(readQuery());
  }
  return [query, change];
}
