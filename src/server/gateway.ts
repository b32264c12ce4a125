import { lazily } from "../base/lazily.js";
import type { Services } from "../chat/services.js";
import type { HttpHandler } from "../core/channel/channel.js";
import { type Identify, identifier } from "./api/tokens.js";
import type { GatewaySettings } from "./config.js";
import { leaveWhereabouts, loadToken, removeWhereabouts } from "./gateway-files.js";
import type { Port } from "./http/port.js";
import type { Hub } from "./socket/hub.js";

export interface Gateway {
  /** Opens the web app signed in, and so holds the token. A worker has none. */
  link(): string | undefined;
  /** Replaces the tokens, and closes each socket whose token is gone or now allows something else. */
  setTokens(auth: GatewaySettings["auth"]): void;
  /** Fails the readiness check from now on. */
  drain(): void;
  close(): Promise<void>;
}

interface Options {
  settings: GatewaySettings;
  port: Port;
  /** Without it, as in a worker, only health and metrics are served. */
  hasApi: boolean;
  hooks?: HttpHandler;
}

/** Only listens. The pages are loaded by the first request, and the API by the first socket. */
export async function openGateway(services: Services, { settings, port, hasApi, hooks }: Options): Promise<Gateway> {
  const { stateDir, log, secrets } = services;
  function readTokens(auth: GatewaySettings["auth"]) {
    const own = auth.token ?? loadToken(stateDir);
    secrets.add(own);
    return { own, identify: identifier(own, auth) };
  }
  let tokens = readTokens(settings.auth);
  const identify: Identify = (given) => tokens.identify(given);

  let address: string | undefined;
  let isDraining = false;
  let hub: Promise<Hub> | undefined;
  const pages = lazily(async () =>
    (await import("./http/pages.js")).pages(services, {
      settings,
      port,
      identify,
      hasApp: hasApi,
      isDraining: () => isDraining,
    }),
  );

  await port.serve({
    fetch: async (request) => (await pages()).fetch(request),
    hooks,
    async upgrade(request, socket, head) {
      if (!hasApi) return socket.destroy();
      hub ??= import("./socket/hub.js").then(({ Hub }) => new Hub(services, identify, settings.allowedOrigins));
      return (await hub).accept(request, socket, head);
    },
    onAddress(url) {
      address = url;
      if (hasApi) leaveWhereabouts(stateDir, { url, token: tokens.own });
      log.info(`${hasApi ? "The gateway is" : "Health and metrics are"} at ${url}.`);
    },
  });

  return {
    link: () => (hasApi ? `${address}/#token=${encodeURIComponent(tokens.own)}` : undefined),
    setTokens(auth) {
      const { own } = tokens;
      tokens = readTokens(auth);
      void hub?.then((open) => open.recheckTokens());
      if (hasApi && address && tokens.own !== own) leaveWhereabouts(stateDir, { url: address, token: tokens.own });
    },
    drain() {
      isDraining = true;
    },
    async close() {
      await port.stopServing();
      await (await hub)?.close();
      removeWhereabouts(stateDir);
    },
  };
}
