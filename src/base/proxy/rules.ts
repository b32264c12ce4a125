import { BlockList, isIP } from "node:net";
import { unescape as decodePercent } from "node:querystring";
import { isDeepStrictEqual } from "node:util";
import { NatterError } from "../errors.js";
import { basicLogin } from "../url.js";
import { PROXY_VARIABLES, type Variables, withScheme } from "./proxy.js";

/** From the proxy, these would be the proxy's own machine, and a cloud would hand over the proxy's credentials. */
const NEVER_PROXIED = "localhost 127.0.0.0/8 ::1 0.0.0.0 :: 169.254.0.0/16 fe80::/10 metadata.google.internal";

export interface ForwardProxy {
  /** The variable that named it. */
  variable: string;
  /** With no login, so it may be shown. */
  origin: string;
  headers: { "proxy-authorization"?: string };
  /** For a SOCKS proxy, which takes no headers. */
  login?: { name: string; password: string };
}

/** A URL is one. */
export interface Target {
  protocol: string;
  hostname: string;
  port?: string | number | null;
}

export const portOf = ({ protocol, port }: Target) => Number(port) || (protocol === "https:" ? 443 : 80);

/** Which connections go through which proxy, by `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. */
export class ProxyRules {
  /** By the protocol of the target. */
  readonly proxies: Readonly<Record<string, ForwardProxy | undefined>>;
  readonly noProxy: string;
  readonly #exceptions: Matcher[];

  constructor(env: Variables) {
    const entries = Object.entries(PROXY_VARIABLES).map(([protocol, names]) => {
      const variable = names.find((name) => env[name]);
      return [protocol, variable && readProxy(variable, env)];
    });
    this.proxies = Object.fromEntries(entries);
    this.noProxy = env.no_proxy || env.NO_PROXY || "";
    this.#exceptions = `${NEVER_PROXIED} ${this.noProxy}`.match(/[^\s,;]+/g)?.map(toMatcher) ?? [];
  }

  proxyFor(target: Target): ForwardProxy | undefined {
    const host = bareHost(target.hostname);
    return this.#exceptions.some((matches) => matches(host, portOf(target)))
      ? undefined
      : this.proxies[target.protocol];
  }

  equals(other: ProxyRules | undefined): boolean {
    return this.noProxy === other?.noProxy && isDeepStrictEqual(this.proxies, other.proxies);
  }
}

function readProxy(variable: string, env: Variables): ForwardProxy {
  const url = URL.parse(withScheme(env[variable]) ?? "");
  // An unescaped / or # in a password would make the user's name the host.
  if (
    !url?.host ||
    !/^(https?|socks5?|socks5h):$/.test(url.protocol) ||
    `${url.pathname}${url.search}${url.hash}`.includes("@")
  ) {
    throw new NatterError(
      `${variable} must be the address of an HTTP or SOCKS5 proxy, such as http://name:password@proxy.example.com:3128, ` +
        "with any / ? or # in the password percent-encoded.",
      { code: "bad_proxy" },
    );
  }
  const origin = `${url.protocol}//${url.host}`;
  const basic = basicLogin(url);
  if (!basic) return { variable, origin, headers: {} };
  if (origin.startsWith("http")) return { variable, origin, headers: { "proxy-authorization": basic } };
  const login = { name: decodePercent(url.username), password: decodePercent(url.password) };
  return { variable, origin, headers: {}, login };
}

type Matcher = (host: string, port: number) => boolean;

/** An entry is `*`, a domain with its subdomains, an address or a range of them, and may end in a port. */
function toMatcher(entry: string): Matcher {
  const [, name = entry, onlyPort] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  const matches = hostMatcher(bareHost(name));
  return (host, port) => (!onlyPort || Number(onlyPort) === port) && matches(host);
}

function hostMatcher(name: string): (host: string) => boolean {
  if (name === "*") return () => true;
  const [address = "", bits] = name.split("/");
  const maxBits = isIP(address) === 4 ? 32 : 128;
  const prefix = bits ? Number(bits) : maxBits;
  if (isIP(address) && Number.isInteger(prefix) && prefix >= 0 && prefix <= maxBits) {
    const range = new BlockList();
    range.addSubnet(address, prefix, familyOf(address));
    return (host) => isIP(host) > 0 && range.check(host, familyOf(host));
  }
  const domain = name.replace(/^\*?\./, "");
  return (host) => host === domain || host.endsWith(`.${domain}`);
}

const familyOf = (address: string) => (isIP(address) === 4 ? "ipv4" : "ipv6");

/** Without the brackets of an IPv6 address, or the closing dot of a full name. */
export const bareHost = (host: string) => host.toLowerCase().replace(/^\[|[\].]$/g, "");
