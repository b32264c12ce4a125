// Telegram finds `@username` in a message by itself and pings that person, unless it is in code, a link or an address.

// A style can start in the middle of a name, so an `@` that ends a run of text counts too.
const USERNAME_OR_ADDRESS = /(https?:\/\/[\w-]+\.[\w.-]+\/[\w/.%@-]*)|(?<![a-zA-Z\d_])@(?:\w+|$)/g;

export function replaceUsernames(text: string, replace: (username: string) => string): string {
  return text.replace(USERNAME_OR_ADDRESS, (found, address?: string) => (address ? found : replace(found)));
}

/** For text that can have no markup. A full-width at sign pings nobody, and makes the text no longer. */
export function withoutPings(text: string): string {
  return replaceUsernames(text, (username) => username.replace("@", "＠"));
}
