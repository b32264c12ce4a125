// Some SDKs, such as Discord's for its socket, take no agent and no proxy. So the proxy goes where they all end up.

import http, { type ClientRequest, type IncomingMessage } from "node:http";
import https, { type RequestOptions } from "node:https";
import { syncBuiltinESMExports } from "node:module";
import { isIP, type LookupFunction, type Socket } from "node:net";
import tls from "node:tls";
import { urlToHttpOptions } from "node:url";
import { KEEP_ALIVE } from "../http-request.js";
import { bareHost, type ForwardProxy, type ProxyRules, portOf } from "./rules.js";
import { openTunnel } from "./tunnel.js";

type OnResponse = (response: IncomingMessage) => void;
type Argument = string | URL | RequestOptions | OnResponse | undefined;

const CLIENTS = [
  { protocol: "http:", module: http, request: http.request },
  { protocol: "https:", module: https, request: https.request },
];

/** Replaces `request` and `get` in `node:http` and `node:https`. What needs no proxy is passed on untouched. */
export function routeNodeHttp(rules: ProxyRules): void {
  for (const { protocol, module, request: direct } of CLIENTS) {
    const tunnels = tunnellingAgent(protocol, rules.proxies[protocol], KEEP_ALIVE);

    const request = (...args: Argument[]): ClientRequest => {
      const options = optionsIn(args);
      const target = { protocol, hostname: options.hostname ?? options.host ?? "localhost", port: options.port };
      const proxy = !choosesItsOwnWay(options) && rules.proxyFor(target);
      if (!proxy) return Reflect.apply(direct, module, args);

      const onResponse = args.find((argument) => typeof argument === "function");
      // An agent's options hold its certificates.
      const merged = { ...Reflect.get(Object(options.agent), "options"), ...options };
      if (!merged.lookup && isForwarded(protocol, proxy, options)) return direct(forwarded(proxy, options), onResponse);
      // A tunnel that was kept would spare a request its own look-up.
      const agent = merged.lookup ? tunnellingAgent(protocol, proxy) : tunnels;
      return direct({ ...merged, agent }, onResponse);
    };
    Object.assign(module, { request, get: (...args: Argument[]) => request(...args).end() });
  }
  syncBuiltinESMExports();
}

/** Node takes a URL, options or both. */
function optionsIn(args: Argument[]): RequestOptions {
  const parts = args.map((argument) =>
    typeof argument === "string" || argument instanceof URL ? urlToHttpOptions(new URL(argument)) : argument,
  );
  return Object.assign({}, ...parts.filter((part) => typeof part === "object"));
}

/** Such as a request that has a proxy agent already, or that is itself for a tunnel. */
function choosesItsOwnWay({ agent, socketPath, method, path }: RequestOptions): boolean {
  const hasOwnKindOfAgent = agent && agent.constructor !== http.Agent && agent.constructor !== https.Agent;
  return Boolean(hasOwnKindOfAgent || socketPath || method === "CONNECT" || /^https?:/.test(path ?? ""));
}

/** Plain HTTP is handed to the proxy as a request, since many proxies open tunnels to port 443 only. */
function isForwarded(protocol: string, proxy: ForwardProxy, { headers = {} }: RequestOptions): boolean {
  const isUpgrade = Object.keys(headers).some((name) => name.toLowerCase() === "upgrade");
  return protocol === "http:" && proxy.origin.startsWith("http:") && !isUpgrade && !Array.isArray(headers);
}

/** On a connection of its own, as some proxies close it after the answer and do not say so. */
function forwarded(proxy: ForwardProxy, options: RequestOptions): RequestOptions {
  const name = bareHost(options.hostname ?? options.host ?? "");
  const { host, origin } = new URL(`http://${name.includes(":") ? `[${name}]` : name}:${options.port || 80}`);
  const { hostname, port = 80 } = urlToHttpOptions(new URL(proxy.origin));
  const headers = { host, ...options.headers, ...proxy.headers };
  return { ...options, hostname, port, path: origin + (options.path ?? "/"), headers, agent: false };
}

function tunnellingAgent(
  protocol: string,
  proxy: ForwardProxy | undefined,
  settings?: http.AgentOptions,
): http.Agent | undefined {
  if (!proxy) return undefined;
  const isSecure = protocol === "https:";
  return Object.assign(new (isSecure ? https : http).Agent(settings), {
    createConnection(options: tls.ConnectionOptions, done: (error: Error | null, socket?: Socket) => void) {
      const { host = "", port, lookup } = options;
      addressFor(bareHost(host), lookup)
        .then((address) => openTunnel(proxy, address, portOf({ protocol, hostname: host, port })))
        .then((socket) => (isSecure ? tls.connect({ ...options, socket }) : socket))
        .then((socket) => done(null, socket), done);
    },
  });
}

/** An SDK's own `lookup` keeps a stranger's link off private addresses, so the proxy gets the address that it passed. */
function addressFor(host: string, lookup: LookupFunction | undefined): Promise<string> {
  if (!lookup || isIP(host)) return Promise.resolve(host);
  return new Promise((resolve, reject) =>
    lookup(host, {}, (error, address) => (error ? reject(error) : resolve(String(address)))),
  );
}
