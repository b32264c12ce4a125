import { hostname } from "node:os";
import type { Parts } from "../../app/parts.js";
import { codeOf, messageOf, rootCause } from "../../base/errors.js";
import { lazily } from "../../base/lazily.js";
import { logFault } from "../../base/logging/logger.js";
import { oneAtATime } from "../../base/runners.js";
import type { Listener, Responders } from "./listener.js";

export type WebhookHandler = (request: Request) => Promise<Response>;

/** All that is served besides webhooks. */
export interface Site {
  fetch(request: Request): Promise<Response>;
  upgrade: Responders["upgrade"];
  onAddress(url: string): void;
}

type Needs = Pick<Parts, "config" | "broadcast" | "log">;

/**
 * A process's HTTP server. Webhooks can only arrive on the configured port, while the site can do with any.
 * So where processes share a machine, one without webhooks gives that port up to one that has them.
 */
export class Port {
  readonly #needs: Needs;
  readonly #webhooks = new Map<string, WebhookHandler>();
  #site: Site | undefined;
  #configured: Listener | undefined;
  #spare: Listener | undefined;
  #hasServedWebhooks = false;
  readonly #change = oneAtATime();

  // Until the first request, the server is Node's own and nothing more.
  readonly #app = lazily(async () =>
    (await import("./router.js")).webhookApp(
      (path) => this.#webhooks.get(path),
      () => this.#site,
    ),
  );

  constructor(needs: Needs) {
    this.#needs = needs;
    needs.broadcast.subscribe((event) => {
      if (event.type !== "port_wanted" || event.place !== this.#place()) return;
      this.#change(() => this.#giveWay()).catch((error) => logFault(needs.log, error, "moving the gateway"));
    });
  }

  /** It stays true while a channel reconnects, as the way in from outside is still there. */
  get hasServedWebhooks(): boolean {
    return this.#hasServedWebhooks;
  }

  /** Resolves with the endpoint's URL. */
  addWebhook(path: string, handler: WebhookHandler): Promise<string> {
    const { config, broadcast } = this.#needs;
    this.#hasServedWebhooks = true;
    return this.#change(async () => {
      this.#configured ??= await this.#listen(config.gateway.port).catch((error) => {
        broadcast.publish({ type: "port_wanted", place: this.#place() });
        throw error;
      });
      this.#webhooks.set(path, handler);
      return this.#configured.url + path;
    });
  }

  removeWebhook(path: string): Promise<void> {
    return this.#change(async () => {
      this.#webhooks.delete(path);
      this.#closeIfUnused();
    });
  }

  serve(site: Site): Promise<void> {
    return this.#change(async () => {
      this.#site = site;
      try {
        this.#configured ??= await this.#listen(this.#needs.config.gateway.port);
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

  #place(): string {
    return `${hostname()}:${this.#needs.config.gateway.port}`;
  }

  async #listen(port: number): Promise<Listener> {
    const { config, log } = this.#needs;
    return (await import("./listener.js")).listen(
      { port, bind: config.gateway.bind },
      {
        request: async (request, response) => (await this.#app())(request, response),
        upgrade: async (request, socket, head) =>
          this.#site ? this.#site.upgrade(request, socket, head) : socket.destroy(),
        onFault: (error) => logFault(log, error, "serving a request"),
      },
    );
  }
}
