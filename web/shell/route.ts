const PAGES = ["chat", "sessions", "people", "usage", "activity"] as const;

export type PageName = (typeof PAGES)[number];

export interface Route {
  page: PageName;
  /** A chat's name, a session's key or a person's id. */
  id?: string;
}

export const linkTo = (page: PageName, id?: string) => `#${page}${id ? `?${new URLSearchParams({ id })}` : ""}`;

export function readRoute(): Route {
  const [name, query] = location.hash.slice(1).split("?");
  const page = PAGES.find((each) => each === name) ?? "chat";
  return { page, id: new URLSearchParams(query).get("id") ?? (page === "chat" ? "main" : undefined) };
}
