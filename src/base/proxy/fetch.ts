import { Agent, buildConnector, type Dispatcher, setGlobalDispatcher } from "undici";
import { type ForwardProxy, type ProxyRules, portOf } from "./rules.js";
import { openTunnel } from "./tunnel.js";

/** Node's `fetch` and every copy of undici share the one global dispatcher. */
export function routeFetch(rules: ProxyRules): Dispatcher {
  const dispatcher = new ProxyingAgent(rules);
  setGlobalDispatcher(dispatcher);
  return dispatcher;
}

/** Asks the proxy for `address`, while TLS still checks the certificate against the name in the request. */
export function connectThrough(proxy: ForwardProxy, address: string): buildConnector.connector {
  return (options, done) => {
    openTunnel(proxy, address, portOf(options))
      .then((httpSocket) =>
        options.protocol === "https:" ? connect({ ...options, httpSocket }, done) : done(null, httpSocket),
      )
      .catch((error) => done(error, null));
  };
}

const connect = buildConnector({});

class ProxyingAgent extends Agent {
  readonly #rules: ProxyRules;
  /** Keeps no connection alive, as some proxies close it after the answer and do not say so. */
  readonly #toProxy = new Agent({ pipelining: 0 });

  constructor(rules: ProxyRules) {
    super({
      connect(options, done) {
        const proxy = rules.proxyFor(options);
        (proxy ? connectThrough(proxy, options.hostname) : connect)(options, done);
      },
    });
    this.#rules = rules;
  }

  /** Plain HTTP is handed to the proxy as a request, since many proxies open tunnels to port 443 only. */
  override dispatch(options: Agent.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    const target = new URL(options.origin ?? "");
    const proxy = target.protocol === "http:" && !options.upgrade ? this.#rules.proxyFor(target) : undefined;
    if (!proxy?.origin.startsWith("http:")) return super.dispatch(options, handler);

    const added = { host: target.host, ...proxy.headers };
    const headers = Array.isArray(options.headers)
      ? [...options.headers, ...Object.entries(added).flat()]
      : { ...options.headers, ...added };
    const path = target.origin + options.path;
    return this.#toProxy.dispatch({ ...options, origin: proxy.origin, path, headers }, handler);
  }
}
