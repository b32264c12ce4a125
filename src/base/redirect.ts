export const MAX_REDIRECTS = 5;

/**
 * Where a redirect leads, if it may be followed: another host would get the key and the chat, and a 301 or a 302 would
 * lose the body. A move from `http` to `https` counts as within the server.
 */
export function redirectWithinServer(url: string | URL, status = 0, location?: string | null): URL | undefined {
  if (status !== 303 && status !== 307 && status !== 308) return undefined;
  const [from, to] = [new URL(url), new URL(location ?? "about:blank", url)];
  return to.host === from.host && [from.protocol, "https:"].includes(to.protocol) ? to : undefined;
}
