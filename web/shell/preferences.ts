type Preference = "token" | "language" | "theme";

export const recall = (name: Preference) => localStorage.getItem(`natter.${name}`) ?? "";

export const remember = (name: Preference, value: string) => localStorage.setItem(`natter.${name}`, value);

export function applyTheme(): void {
  document.documentElement.dataset.theme = recall("theme");
}

/** The token of a signed-in link, if this is one. */
export const tokenInLink = (link: string) => new URLSearchParams(/#(\S*)/.exec(link)?.[1]).get("token");

/** Moves a signed-in link's token out of the address bar, where it would be seen, copied and bookmarked. */
export function takeToken(): string | null {
  const token = tokenInLink(location.hash);
  if (token) history.replaceState(null, "", location.pathname);
  return token;
}
