import { hostname } from "node:os";
import { codeOf, messageOf, rootCause } from "../../base/errors.js";
import { logFault } from "../../base/logging/logger.js";
import { oneAtATime } from "../../base/runners.js";
import type { Services } from "../../chat/services.js";
import type { AccountName, WebhookHost } from "../../core/channel/account.js";
import type { HttpHandler } from "../../core/channel/channel.js";
import type { GatewaySettings } from "../config.js";
import type { Listener, Responders } from "./listener.js";
import { createRouter } from "./router.js";

/** All that is served besides webhooks. */
export interface Site {
  fetch: HttpHandler;
  hooks?: HttpHandler;
  upgrade: Responders["upgrade"];
  onAddress(url: string): void;
}

type Needs = Pick<Services, "broadcast" | "log"> & {
  address: Pick<GatewaySettings, "port" | "bind">;
  /** With `false`, webhooks arrive only through another app's server, which hands them to `fetchWith`. */
  listens?: boolean;
};

const webhookPath = ({ channelId, accountId }: AccountName) =>
  `/webhooks/${encodeURIComponent(channelId)}/${encodeURIComponent(accountId)}`;

/**
 * A process's HTTP server. Webhooks can only arrive on the configured port, while the site can do with any.
 * So where processes share a machine, one without webhooks gives that port up to one that has them.
 */
export class Port implements WebhookHost {
  readonly #needs: Needs;
  readonly #unsubscribe: () => void;
  readonly #webhooks = new Map<string, HttpHandler>();
  #site: Site | undefined;
  #configured: Listener | undefined;
  #spare: Listener | undefined;
  #hasServedWebhooks = false;
  readonly #change = oneAtATime();

  /** Answers any request but a socket's. */
  readonly fetch = this.fetchWith(() => this.#site);

  constructor(needs: Needs) {
    this.#needs = needs;
    this.#unsubscribe = needs.broadcast.subscribe((event) => {
      if (event.type !== "port_wanted" || event.hostAndPort !== this.#hostAndPort()) return;
      this.#change(() => this.#giveWay()).catch((error) => logFault(needs.log, error, "moving the gateway"));
    });
  }

  /** It stays true while a channel reconnects, as the way in from outside is still there. */
  get hasServedWebhooks(): boolean {
    return this.#hasServedWebhooks;
  }

  /** Answers the webhooks, and all else from the site that is given. */
  fetchWith(site: () => Pick<Site, "fetch" | "hooks"> | undefined): HttpHandler {
    return createRouter({
      webhook: (path) => this.#webhooks.get(path),
      hooks: () => site()?.hooks,
      site: () => site()?.fetch,
    });
  }

  addWebhook(account: AccountName, handler: HttpHandler): Promise<string> {
    const path = webhookPath(account);
    const { address, broadcast, listens = true } = this.#needs;
    this.#hasServedWebhooks = true;
    return this.#change(async () => {
      if (listens) {
        this.#configured ??= await this.#listen(address.port).catch((error) => {
          broadcast.publish({ type: "port_wanted", hostAndPort: this.#hostAndPort() });
          throw error;
        });
      }
      this.#webhooks.set(path, handler);
      return (this.#configured?.url ?? "") + path;
    });
  }

  removeWebhook(account: AccountName): Promise<void> {
    return this.#change(async () => {
      this.#webhooks.delete(webhookPath(account));
      this.#closeIfUnused();
    });
  }

  serve(site: Site): Promise<void> {
    return this.#change(async () => {
      this.#site = site;
      try {
        this.#configured ??= await this.#listen(this.#needs.address.port);
      } catch (error) {
        if (codeOf(rootCause(error)) !== "EADDRINUSE") throw error;
        this.#needs.log.warn(`${messageOf(error)} Until then the gateway takes a free one.`);
        return this.#useSpare();
      }
      site.onAddress(this.#configured.url);
    });
  }

  stopServing(): Promise<void> {
    return this.#change(async () => {
      this.#site = undefined;
      this.#spare?.close();
      this.#closeIfUnused();
    });
  }

  /** Stops following other processes' requests for the port. Call it once nothing is served. */
  close(): void {
    this.#unsubscribe();
  }

  async #giveWay(): Promise<void> {
    if (!this.#configured || this.#webhooks.size > 0) return;
    this.#configured.close();
    this.#configured = undefined;
    if (this.#site) await this.#useSpare();
  }

  async #useSpare(): Promise<void> {
    this.#spare ??= await this.#listen(0);
    this.#site?.onAddress(this.#spare.url);
  }

  #closeIfUnused(): void {
    if (this.#site || this.#webhooks.size > 0) return;
    this.#configured?.close();
    this.#configured = undefined;
  }

  #hostAndPort(): string {
    return `${hostname()}:${this.#needs.address.port}`;
  }

  async #listen(port: number): Promise<Listener> {
    const { address, log } = this.#needs;
    return (await import("./listener.js")).listen(
      { port, bind: address.bind },
      {
        fetch: this.fetch,
        upgrade: async (request, socket, head) =>
          this.#site ? this.#site.upgrade(request, socket, head) : socket.destroy(),
        onFault: (error) => logFault(log, error, "serving a request"),
      },
    );
  }
}
