import type { Parts } from "../app/parts.js";
import type { Role } from "../app/running.js";
import { lazily } from "../base/lazily.js";
import { identifier } from "./api/tokens.js";
import { leaveWhereabouts, loadToken, removeWhereabouts } from "./gateway-files.js";
import type { Hub } from "./socket/hub.js";

export interface Gateway {
  /** Opens the web app signed in, and so holds the token. A worker has none. */
  link(): string | undefined;
  /** Fails the readiness check from now on. */
  drain(): void;
  close(): Promise<void>;
}

/** Only listens. The pages are loaded by the first request, and the API by the first socket. */
export async function openGateway(parts: Parts, role: Role): Promise<Gateway> {
  const { config, stateDir, port, log, secrets } = parts;
  const token = config.gateway.auth.token ?? loadToken(stateDir);
  secrets.add(token);
  const identify = identifier(token, config.gateway.auth);
  const hasApi = role !== "worker";

  let address: string | undefined;
  let isDraining = false;
  let hub: Promise<Hub> | undefined;
  const pages = lazily(async () =>
    (await import("./http/pages.js")).pages(parts, { identify, hasApp: hasApi, isDraining: () => isDraining }),
  );

  await port.serve({
    fetch: async (request) => (await pages()).fetch(request),
    async upgrade(request, socket, head) {
      if (!hasApi) return socket.destroy();
      hub ??= import("./socket/hub.js").then(({ Hub }) => new Hub(parts, identify));
      return (await hub).accept(request, socket, head);
    },
    onAddress(url) {
      address = url;
      if (hasApi) leaveWhereabouts(stateDir, { url, token });
      log.info(`${hasApi ? "The gateway is" : "Health and metrics are"} at ${url}.`);
    },
  });

  return {
    link: () => (hasApi ? `${address}/#token=${encodeURIComponent(token)}` : undefined),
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
