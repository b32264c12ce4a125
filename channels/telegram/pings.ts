// Telegram finds `@username` in a message by itself and pings that person, unless it is in code or an address.

// Only what Telegram is sure to take for an address.
const ADDRESS = /(?<![^\s(])https?:\/\/(?:[a-z\d](?:[a-z\d-]{0,40}[a-z\d])?\.){1,4}[a-z]{2,24}\/[\w/.%@-]*/;
// A style can start in the middle of a name, so an `@` that ends a run of text counts too.
const USERNAME = /(?<!\w)@(?:\w+|$)/;
const USERNAME_OR_ADDRESS = new RegExp(`(${ADDRESS.source})|${USERNAME.source}`, "g");

export function replaceUsernames(text: string, replace: (username: string) => string): string {
  return text.replace(USERNAME_OR_ADDRESS, (found, address?: string) => (address ? found : replace(found)));
}

/** For text that cannot be code. A full-width at sign pings nobody, and makes the text no longer. */
export function withoutPings(text: string): string {
  return replaceUsernames(text, (username) => username.replace("@", "＠"));
}
