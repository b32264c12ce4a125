import { isIP } from "node:net";

const parse = (url: string) => (URL.canParse(url) ? new URL(url) : undefined);

/** A page elsewhere can point a name of its own at this machine. It cannot do that with an address. */
export function isOwnHost(host = ""): boolean {
  const name = parse(`http://${host}`)?.hostname ?? "";
  return name === "localhost" || isIP(name.replace(/^\[|\]$/g, "")) !== 0;
}

/** Why a request must be turned away, if it must. A client that is no browser sends no origin. */
export function refuseForeign(
  { host, origin }: { host?: string; origin?: string },
  allowedOrigins: readonly string[],
): string | undefined {
  const allowed = allowedOrigins.map((url) => new URL(url));
  if (!isOwnHost(host) && !allowed.some((url) => url.host === host?.toLowerCase())) {
    return "This host name is not the gateway's. Add its address to gateway.allowedOrigins.";
  }
  if (origin === undefined || parse(origin)?.host === host || allowed.some((url) => url.origin === origin)) {
    return undefined;
  }
  return "This origin may not use the gateway. Add it to gateway.allowedOrigins.";
}
