import { unescape as decodePercent } from "node:querystring";

/** `path` under a base address, which keeps its query, such as Azure's `?api-version=`. */
export function urlUnder(baseUrl: string, path: string): string {
  const url = new URL(baseUrl);
  url.pathname = url.pathname.replace(/\/$/, "") + path;
  return url.href;
}

/** The name and the password in an address, as the value of a header. `fetch` takes none in an address. */
export function basicLogin({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(decodePercent(`${username}:${password}`)).toString("base64")}`;
}

export const withoutLogin = (address: string) => address.replace(/^(\w+:\/\/)[^/?#]*@/, "$1");
