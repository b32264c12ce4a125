type Preference = "token" | "language" | "theme";

export const recall = (name: Preference) => localStorage.getItem(`natter.${name}`) ?? "";

export const remember = (name: Preference, value: string) => localStorage.setItem(`natter.${name}`, value);

export function applyTheme(): void {
  document.documentElement.dataset.theme = recall("theme");
}

/** Moves a signed-in link's token out of the address bar, where it would be seen, copied and bookmarked. */
export function takeToken(): string {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    remember("token", token);
    history.replaceState(null, "", location.pathname);
  }
  return recall("token");
}
