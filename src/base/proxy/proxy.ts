import type { Dispatcher } from "undici";
import type { ProxyRules } from "./rules.js";

/** As curl has it, the lower-case name wins. */
export const PROXY_VARIABLES = { "https:": ["https_proxy", "HTTPS_PROXY"], "http:": ["http_proxy", "HTTP_PROXY"] };

export type Variables = Readonly<Record<string, string | undefined>>;

let active: { rules: ProxyRules; dispatcher: Dispatcher } | undefined;

/**
 * Sends the whole process's HTTP and WebSocket connections through the proxy that `env` names: those of `fetch`, and
 * those of `node:http` and `node:https`, on which most SDKs are built. If it names none, nothing is loaded or changed.
 */
export async function useProxy(env: Variables): Promise<void> {
  if (proxyAddresses(env).length === 0) return;
  const [{ ProxyRules }, { routeFetch }, { routeNodeHttp }] = await Promise.all([
    import("./rules.js"),
    import("./fetch.js"),
    import("./node-http.js"),
  ]);
  const rules = new ProxyRules(env);
  if (rules.equals(active?.rules)) return;
  routeNodeHttp(rules);
  active = { rules, dispatcher: routeFetch(rules) };
}

/** As they were written, with any password. */
export const proxyAddresses = (env: Variables): string[] =>
  Object.values(PROXY_VARIABLES).flatMap((names) => names.flatMap((name) => withScheme(env[name]) ?? []));

/** `proxy.example.com:3128` is a usual way to write one. */
export const withScheme = (address: string | undefined) =>
  address ? address.replace(/^(?!\w+:\/\/)/, "http://") : undefined;

export const proxyRules = (): ProxyRules | undefined => active?.rules;

/**
 * For an SDK that makes an undici agent of its own, and so misses the operator's proxy. `undefined` if there is none.
 *
 * @example new SocketModeClient({ appToken, dispatcher: proxyDispatcher() })
 */
export const proxyDispatcher = (): Dispatcher | undefined => active?.dispatcher;
